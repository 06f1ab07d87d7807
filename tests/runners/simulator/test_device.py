"""A device whose memory and modules last from one launch to the next."""

import gc
import struct
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wavecc
from support.reductions import STAGES
from support.tools import need
from wavecc.runners.simulator.device import Device
from wavecc.runners.simulator.faults import Fault
from wavecc.runners.simulator.launch import Launch
from wavecc.runners.simulator.loading import LoadedModule
from wavecc.runners.simulator.options import LaunchOptions

SOURCE = """#include <gpuintrin.h>
int launches = 10;
__gpu_kernel void add(int *to, const int *from) { to[__gpu_thread_id_x()] = from[__gpu_thread_id_x()] + launches; }
__gpu_kernel void count(void) { launches++; }
__gpu_kernel void gather(int *to, int **from) { to[__gpu_thread_id_x()] = *from[__gpu_thread_id_x()]; }
"""


@pytest.fixture(scope="module", params=STAGES)
def module(request):
    need("llc-22")
    return wavecc.compile(SOURCE, "gfx942")._compilation.module(request.param)


def launch(loaded, name, *addresses, block=1):
    Launch(loaded, name, LaunchOptions()).run(struct.pack(f"<{len(addresses)}Q", *addresses), block=block)


def write(device, address, data):
    device.locate(address, len(data), "write").write(np.frombuffer(data, "u1"))


def upload(device, numbers, dtype="i4"):
    address = device.allocate(len(data := np.array(numbers, dtype).tobytes()), "an upload")
    write(device, address, data)
    return address


def download(device, address, count):
    """None stands for an undefined number."""
    span = device.locate(address, 4 * count, "read")
    numbers, undefined = (
        span.data.view("i4").tolist(),
        [0] * count if span.undefined is None else span.undefined.view("i4"),
    )
    return [None if bits else number for number, bits in zip(numbers, undefined, strict=True)]


def test_memory_and_variables_last_and_each_module_has_its_own(module):
    device = Device()
    first, second = LoadedModule(device, module), LoadedModule(device, module)
    given, result = upload(device, [1, 2, 3]), device.allocate(16, "the result")
    launch(first, "count"), launch(first, "count")
    launch(first, "add", result, given, block=3)
    assert download(device, result, 4) == [13, 14, 15, None]
    launch(second, "add", given, result, block=2)
    assert download(device, given, 3) == [23, 24, 3]
    assert [download(device, each.address_of("launches"), 1) for each in (first, second)] == [[12], [10]]


def test_what_is_undefined_stays_so_through_a_launch(module):
    loaded = LoadedModule(device := Device(), module)
    given, result = device.allocate(8, "half written"), upload(device, [7, 7])
    write(device, given + 4, struct.pack("<i", 5))
    launch(loaded, "add", result, given, block=2)
    assert download(device, result, 2) == [None, 15]


def test_each_of_many_allocations_has_its_bounds(module):
    loaded = LoadedModule(device := Device(), module)
    addresses = [device.allocate(4, f"cell {number}") for number in range(100_000)]
    assert len(set(addresses)) == 100_000 and max(addresses) < 1 << 47
    numbers = [0, 99_999, 300, 70_000]
    for number in numbers:
        write(device, addresses[number], struct.pack("<i", number))
    result = device.allocate(16, "the result")
    launch(loaded, "gather", result, upload(device, [addresses[number] for number in numbers], "u8"), block=4)
    assert download(device, result, 4) == numbers
    for number in numbers:
        with pytest.raises(wavecc.Error, match=f"at offset 4 of cell {number}, which has 4 bytes"):
            launch(loaded, "add", result, addresses[number], block=2)
    assert device.reserve(20 << 30, None) < 1 << 47  # there is still room for a large one


def test_mistakes_are_named(module):
    loaded = LoadedModule(device := Device(), module)
    device.free(freed := device.allocate(8, "freed"))
    live = device.allocate(8, "live")
    with pytest.raises(wavecc.Error, match="use after free: load of 4 bytes at offset 0 of freed"):
        launch(loaded, "add", live, freed)
    with pytest.raises(wavecc.Error, match="'add' takes 16 bytes of arguments, not 8"):
        launch(loaded, "add", live)
    for mistake, message in (
        (lambda: device.free(freed), "no allocation starts at"),
        (lambda: device.free(live + 4), "no allocation starts at"),
        (lambda: device.locate(freed, 1, "read"), "use after free"),
        (
            lambda: write(device, live + 4, bytes(5)),
            "out-of-bounds write of 5 bytes at offset 4 of live, which has 8 bytes",
        ),
        (lambda: device.allocate(1 << 40, "huge"), "no room"),
    ):
        with pytest.raises(Fault, match=message):
            mistake()


@given(st.lists(st.tuples(st.booleans(), st.binary(max_size=40)), max_size=30))
def test_allocations_keep_their_bytes_while_others_come_and_go(steps):
    device, live = Device(), {}
    for frees, data in steps:
        if frees and live:
            device.free(live.popitem()[0])
        live[upload(device, list(data), "u1")] = data
    assert {address: device.locate(address, len(data), "read").data.tobytes() for address, data in live.items()} == live


def test_a_batch_that_has_ended_leaves_no_memory_behind(monkeypatch):
    monkeypatch.setattr("wavecc.runners.simulator.launch.BATCH_LANES", 1 << 13)
    monkeypatch.setattr("wavecc.runners.simulator.engine._KEPT_HEAP_BYTES", 0)
    source = """#include <gpuintrin.h>
    __gpu_kernel void k(void) {
      static __gpu_local volatile int cells[256];
      cells[__gpu_thread_id_x()] = 1;
      __gpu_sync_threads();
      cells[__gpu_thread_id_x() ^ 64] += __builtin_amdgcn_ds_bpermute(0, cells[__gpu_thread_id_x() ^ 64]);
    }"""
    program = wavecc.compile(source, "gfx942")

    def peak(grid):
        gc.disable()
        tracemalloc.start()
        program.run("k", grid=grid, block=256)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        gc.enable()
        return most

    peak(1)  # which compiles
    assert peak(2000) < 1.5 * peak(200)
