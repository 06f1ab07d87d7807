"""Pointers, mixed types, shared memory and atomics, on a device."""

import numpy as np
import pytest

import wavecc
from support.spirv import compiled

HEAD = "#include <gpuintrin.h>\n#include <string.h>\n#define ID __gpu_thread_id_x()\n"
pytestmark = pytest.mark.usefixtures("device")
at_each_level = pytest.mark.parametrize("level", [0, 2])


def run(source, level, *arguments, block=16, grid=1):
    compiled(HEAD + source, level).run("k", *arguments, block=block, grid=grid)


@at_each_level
def test_packed_struct_with_every_width(level):
    rows = np.zeros(16, [("c", "i1"), ("d", "f8"), ("s", "i2"), ("f", "f4"), ("l", "i8")])
    for name in rows.dtype.names:
        rows[name] = np.arange(16) - 5
    source = """
    struct __attribute__((packed)) Row { signed char c; double d; short s; float f; long l; };
    __gpu_kernel void k(struct Row *rows) {
      struct Row *r = rows + ID;
      r->d += r->c; r->s *= 300; r->f = r->s; r->l *= 1L << 40; r->c--;
    }"""
    run(source, level, rows)
    assert rows.tolist() == [(x - 1, 2 * x, 300 * x, 300 * x, x << 40) for x in range(-5, 11)]


@at_each_level
def test_a_pointer_that_is_chosen_at_run_time(level):
    source = """
    static const int table[2] = {70, 80};
    __gpu_kernel void k(int *out, int *a, int *b) {
      static __gpu_local int shared[16];
      int own[2] = {-1, -2};
      shared[ID] = 100 + ID;
      const int *choices[] = {a + ID, b + ID, (int *)shared + ID, own + ID % 2, table + ID % 2, 0};
      const int *p = choices[ID % 6];
      out[ID] = p ? *p + 1000 * __gpu_is_ptr_local((void *)p) : 7;
      *(ID & 1 ? a + ID : b + ID) = 0;
    }"""
    out, a, b = np.zeros(16, np.int32), np.arange(16, dtype=np.int32) + 10, np.arange(16, dtype=np.int32) + 30
    run(source, level, out, a, b)
    assert out.tolist() == [[10 + i, 30 + i, 1100 + i, -1 - i % 2, 70 + i % 2 * 10, 7][i % 6] for i in range(16)]
    assert (a.tolist(), b.tolist()) == (
        [(10 + i) * (1 - i % 2) for i in range(16)],
        [(30 + i) * (i % 2) for i in range(16)],
    )


@at_each_level
def test_pointer_walks_differences_and_comparisons(level):
    source = """
    __gpu_kernel void k(long *out, const short *data) {
      long sum = 0;
      for (const short *p = data + ID; p >= data; p--) sum += *p * (p - data);
      out[ID] = sum + *(const short *)((uintptr_t)data + 2);
    }"""
    out = np.zeros(16, np.int64)
    run(source, level, out, -np.arange(16, dtype=np.int16))
    assert out.tolist() == (-np.cumsum(np.arange(16) ** 2) - 1).tolist()


@at_each_level
def test_copies_of_a_length_known_at_run_time(level):
    source = """
    __gpu_kernel void k(char (*rows)[32]) {
      char *row = rows[ID];
      memmove(row + 2, row, ID);
      memmove(row + 16, row + 17, ID);
      memset(row, 99, ID / 8);
    }"""
    rows = np.tile(np.arange(32, dtype=np.int8), (16, 1))
    expected = rows.copy()
    for i, row in enumerate(expected):
        row[2 : 2 + i] = row[:i].copy()
        row[16 : 16 + i] = row[17 : 17 + i].copy()
        row[: i // 8] = 99
    run(source, level, rows)
    assert rows.tolist() == expected.tolist()


@at_each_level
def test_shared_memory_as_bytes_and_words_across_a_barrier(level):
    source = """
    __gpu_kernel void k(unsigned *out) {
      static __gpu_local union { unsigned char bytes[68]; unsigned words[17]; } shared;
      shared.bytes[ID] = ID;
      if (ID == 0) shared.words[16] = 0;
      __gpu_sync_threads();
      __atomic_fetch_add(&shared.words[16], 1, __ATOMIC_RELAXED);
      __gpu_sync_threads();
      out[ID] = shared.words[15 - ID / 4] + shared.words[16];
    }"""
    out = np.zeros(64, np.uint32)
    run(source, level, out, block=64)
    assert out.tolist() == (np.arange(64, dtype=np.uint8).view(np.uint32)[::-1].repeat(4) + 64).tolist()


@at_each_level
def test_atomics_of_every_width_in_one_buffer(level):
    source = """
    struct Totals { long sum; double real; float least; int most; unsigned winners; short count; char bits, flips; };
    __gpu_kernel void k(struct Totals *t, unsigned *lock) {
      __atomic_fetch_add(&t->sum, 1L << 33, __ATOMIC_RELAXED);
      __atomic_fetch_sub(&t->real, 0.5, __ATOMIC_SEQ_CST);
      __atomic_fetch_min(&t->least, -(float)ID, __ATOMIC_RELAXED);
      __atomic_fetch_max(&t->most, (int)ID - 50, __ATOMIC_ACQ_REL);
      __atomic_fetch_add(&t->count, -3, __ATOMIC_RELAXED);
      __atomic_fetch_or(&t->bits, 1 << ID % 7, __ATOMIC_RELAXED);
      __atomic_fetch_nand(&t->flips, -1, __ATOMIC_RELAXED);
      unsigned free = 0;
      if (__atomic_compare_exchange_n(lock, &free, 1, 0, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
        __atomic_store_n(&t->winners, __atomic_load_n(&t->winners, __ATOMIC_RELAXED) + 1, __ATOMIC_RELEASE);
    }"""
    totals = np.array([(0, 0, 0, -99, 0, 0, 0, 5)], "i8, f8, f4, i4, u4, i2, i1, i1")
    totals.dtype.names = "sum real least most winners count bits flips".split()
    run(source, level, totals, np.zeros(1, np.uint32), block=33, grid=3)
    assert totals.tolist() == [(99 << 33, -49.5, -32, -18, 1, -297, 127, ~5)]


@at_each_level
def test_globals_tables_and_a_struct_by_value(level):
    source = """
    struct Scale { char shifts[4]; double factor; };
    int calls = 5;
    static const char *const names[] = {"ab", "cd"};
    static const short large[1000] = {[999] = -7};
    __gpu_kernel void k(double *out, _Bool flag, struct Scale scale, short small, long big) {
      out[ID] = (names[ID & 1][1] << scale.shifts[ID & 3]) * scale.factor;
      out[ID] += large[984 + ID] + flag + small + big + calls;
      __gpu_sync_threads();
      calls = 0;
    }"""
    scale = np.array(([0, 1, 2, 3], 0.5), np.dtype([("shifts", "i1", 4), ("factor", "f8")], align=True))
    out = np.zeros(16)
    run(source, level, out, True, scale, -300, 1 << 40)
    assert out.tolist() == [(b"bd"[i & 1] << (i & 3)) / 2 - 7 * (i == 15) - 294 + (1 << 40) for i in range(16)]


def test_more_scalars_than_push_constants_hold():
    names = [f"x{number}" for number in range(20)]
    source = f"__gpu_kernel void k(long *out, long {', long '.join(names)}) {{ *out = {' + '.join(names)}; }}"
    out = np.zeros(1, np.int64)
    run(source, 2, out, *(1 << 3 * number for number in range(20)))
    assert out[0] == (8**20 - 1) // 7


@at_each_level
def test_the_grid_in_three_dimensions(level):
    source = """
    __gpu_kernel void k(unsigned *out) {
      unsigned axis = ID;
      __atomic_fetch_add(&out[axis], __gpu_num_threads(axis) + 10 * __gpu_num_blocks(axis), __ATOMIC_RELAXED);
      __atomic_fetch_max(&out[3 + axis], __gpu_thread_id(axis) + 10 * __gpu_block_id(axis), __ATOMIC_RELAXED);
    }"""
    out = np.zeros(6, np.uint32)
    run(source, level, out, block=(3, 2, 4), grid=(2, 5, 1))
    assert out.tolist() == [80 * 23, 80 * 52, 80 * 14, 10, 41, 3]


def test_a_failed_assertion_names_its_line():
    source = "#include <assert.h>\n__gpu_kernel void k(int *data) {\nassert(ID < 99);\nassert(data[ID] == 0);\n}"
    run(source, 0, np.zeros(16, np.int32))
    with pytest.raises(wavecc.SimulationError, match=r"<source>:7:.*trapped"):
        run(source, 0, np.arange(16, dtype=np.int32))
