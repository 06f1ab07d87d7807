"""A host function around a `gpu.launch`."""

import numpy as np
import pytest

import wavecc
from support import mlir
from support.mlir import GFX942, GFX1100, LAVAPIPE, on
from wavecc.cli import main


def launch(body="", grid="%c1, %c1, %c1", block="%c4, %c1, %c1", head="", tail=""):
    sizes = [
        ", ".join(f"%{letter}{axis} = {size}" for axis, size in zip("xyz", given.split(", "), strict=True))
        for letter, given in (("g", grid), ("s", block))
    ]
    return (
        f"gpu.launch {head} blocks(%bx, %by, %bz) in ({sizes[0]}) threads(%tx, %ty, %tz) in ({sizes[1]}) {tail} "
        f"{{ {body} gpu.terminator }}"
    )


def host(*lines, parameters="%out: memref<?xi32>, %n: index"):
    """The lines start at 3."""
    constants = " ".join(f"%c{n} = arith.constant {n} : index" for n in range(5))
    return "\n".join([f"func.func @host({parameters}) {{", constants, *lines, "return", "}"])


SHARED, PRIVATE = (f"memref<{n}xi32, #gpu.address_space<{space}>>" for n, space in ((12, "workgroup"), (2, "private")))
CELLS = "memref<2x3x2x3x2xi32>"
EVERYTHING = (
    host(
        "%square = arith.muli %scale, %scale : i32",
        launch(
            f"""
            %row = arith.muli %tz, %sy : index
            %rows = arith.addi %row, %ty : index
            %start = arith.muli %rows, %sx : index
            %t = arith.addi %start, %tx : index
            %v = memref.load %cells[%bz, %bx, %tz, %ty, %tx] : {CELLS}
            memref.store %v, %shared[%t] : {SHARED}
            memref.store %square, %own[%tz] : {PRIVATE}
            gpu.barrier
            %other = arith.xori %t, %c3 : index
            %w = memref.load %shared[%other] : {SHARED}
            %factor = memref.load %own[%tz] : {PRIVATE}
            %total = gpu.all_reduce add %w {{}} : (i32) -> i32
            %blocks = arith.subi %gx, %gz : index
            %extra = arith.index_cast %blocks : index to i32
            %r = func.call @mix(%w, %factor, %total, %extra) : (i32, i32, i32, i32) -> i32
            memref.store %r, %cells[%bz, %bx, %tz, %ty, %tx] : {CELLS}""",
            "%n, %c1, %c2",
            "%c2, %c3, %c2",
            tail=f"workgroup(%shared: {SHARED}) private(%own: {PRIVATE})",
        ),
        parameters=f"%cells: {CELLS}, %scale: i32, %n: index",
    )
    + """
func.func private @mix(%a: i32, %b: i32, %c: i32, %d: i32) -> i32 {
  %0 = arith.muli %a, %b : i32
  %1 = arith.addi %0, %c : i32
  %2 = arith.addi %1, %d : i32
  return %2 : i32
}"""
)


def cells():
    return np.arange(72, dtype=np.int32) ** 2


def mixed():
    blocks = cells().reshape(6, 12)
    return (blocks[:, np.arange(12) ^ 3] * 25 + blocks.sum(axis=1, keepdims=True) + 1).ravel().tolist()


@on(GFX942, GFX1100, LAVAPIPE[8])
def test_sizes_captures_and_attributions(machine):
    machine.build(EVERYTHING).run("host", data := cells(), 5, 3)
    assert data.tolist() == mixed()


def test_mlirs_outlining_gives_the_same():
    outlined = mlir.mlir_opt(EVERYTHING, "--gpu-launch-sink-index-computations", "--gpu-kernel-outlining")
    mlir.build(outlined).run("host_kernel", data := cells(), 25, grid=(3, 1, 2))
    assert data.tolist() == mixed()


@pytest.mark.parametrize("kind", ["ll", "mir"])
def test_the_sizes_travel_with_the_code(kind):
    wavecc.compile(mlir.build(EVERYTHING).emit(kind), language=kind).run("host", data := cells(), 5, 3)
    assert data.tolist() == mixed()


COVERING = host(
    "%length = memref.dim %out, %c0 : memref<?xi32>",
    "%blocks = arith.ceildivui %length, %n : index",
    "%any = memref.cast %out : memref<?xi32> to memref<*xi32>",
    "gpu.host_register %any : memref<*xi32>",
    "%ready = gpu.wait async",
    "%done = "
    + launch(
        """%i = gpu.global_id x
        %inside = arith.cmpi ult, %i, %length : index
        scf.if %inside {
          %v = arith.index_cast %bx : index to i32
          memref.store %v, %out[%i] : memref<?xi32>
        }""",
        "%blocks, %c1, %c1",
        "%n, %c1, %c1",
        head="async [%ready]",
    ),
    "gpu.wait [%done]",
)


@on(GFX1100, LAVAPIPE[8])
def test_sizes_from_the_arguments(machine):
    for length, threads in ((10, 3), (70, 64)):
        machine.build(COVERING).run("host", out := np.full(length, -1, np.int32), threads)
        assert out.tolist() == [i // threads for i in range(length)]


@pytest.mark.parametrize(
    ("operation", "a", "b", "threads"),
    [
        *(("addi", 127, -125, 2), ("subi", 3, -4, 7), ("muli", 43, 6, 2), ("divsi", -7, -2, 3), ("divui", -7, 50, 4)),
        *(("ceildivsi", -7, -2, 4), ("floordivsi", -7, -2, 3), ("remsi", 7, -4, 3), ("remui", -7, 10, 9)),
        *(("minui", -1, 5, 5), ("maxsi", -1, 5, 5), ("shrsi", -100, 6, 254), ("shrui", -100, 6, 2), ("shli", 65, 2, 4)),
    ],
)
def test_the_arithmetic_of_a_size(operation, a, b, threads):
    lines = [f"%r = arith.{operation} %a, %b : i8", "%size = arith.index_castui %r : i8 to index"]
    source = host(*lines, launch(grid="%size, %c1, %c1"), parameters="%a: i8, %b: i8")
    assert mlir.build(source, optimization=0).run("host", a, b).waves == threads


@pytest.mark.parametrize(
    ("threads", "sizes", "message"),
    [
        (0, {}, "a size of the launch in 'host' divides by zero"),
        (2000, {}, r"and blocks of \(2000, 1, 1\): a block of 2000 threads is above the limit"),
        (2, {"grid": 1}, r"launches a grid of \(2, 1, 1\) itself, not \(1, 1, 1\)"),
        (2, {"grid": 2, "block": 4}, r"launches a block of \(2, 1, 1\) itself"),
    ],
)
def test_sizes_that_cannot_run(threads, sizes, message):
    with pytest.raises(wavecc.SimulationError, match=f"<source>:8: error: .*{message}"):
        GFX1100.build(COVERING).run("host", np.zeros(4, np.int32), threads, **sizes)


STORE = "%k = arith.constant 7 : i32 memref.store %k, %out[%c0] : memref<?xi32>"
CHOICE = "%p = arith.cmpi eq, %n, %c1 : index"
CLUSTERS = "clusters(%cx, %cy, %cz) in (%ux = %c1, %uy = %c1, %uz = %c1)"


@pytest.mark.parametrize(
    ("lines", "line", "message"),
    [
        ([STORE, launch()], 3, "'memref.store' is host code of 'host' that cannot be run"),
        ([launch(), STORE], 4, "'memref.store' is host code"),
        (["%v = memref.load %out[%c0] : memref<?xi32>", launch()], 3, "'memref.load' is host code"),
        ([launch(), "vector.print %n : index"], 4, "--gpu-kernel-outlining"),
        ([launch(), launch()], 4, "is the second in 'host'"),
        (["scf.for %i = %c0 to %n step %c1 {", launch(), "}"], 4, "cannot be run under a branch, a loop"),
        ([launch(head=CLUSTERS)], 3, "with 'clusters' is not supported"),
        ([launch(grid="%c0, %c1, %c1")], 3, "needs positive sizes"),
        (["%big = arith.constant 257 : index", launch(block="%big, %c4, %c1")], 4, "at most 1024 threads"),
        (["%q = arith.divui %c1, %c0 : index", launch(grid="%q, %c1, %c1")], 4, "divides by zero"),
        ([CHOICE, "%q = arith.select %p, %n, %c2 : index", launch(grid="%q, %c1, %c1")], 4, "cannot give a size"),
        ([launch("%d = memref.dim %out, %n : memref<?xi32>")], 3, "a constant index below its rank"),
        ([launch("func.call @host(%out, %n) : (memref<?xi32>, index) -> ()")], 3, "cannot launch a kernel from inside"),
    ],
)
def test_what_cannot_run_is_refused_at_its_line(lines, line, message):
    report = mlir.refusal(host(*lines))
    assert report.startswith(f"<source>:{line}:") and message in report.splitlines()[0]


def test_a_size_of_an_unsupported_type():
    source = host("%q = arith.index_cast %n : i7 to index", launch(grid="%q, %c1, %c1"), parameters="%n: i7")
    assert mlir.refusal(source).startswith("<source>:3:6: error: 'arith.index_cast' cannot give a size")


def test_the_commands_run_it_and_leave_out_its_callers(tmp_path, capsys):
    mlir.need_module("iree")
    body = """%v = arith.index_cast %bx : index to i32
        memref.store %v, %out[%bx] : memref<?xi32>"""
    caller = """
        func.func private @print(memref<?xi32>)
        func.func @main(%n: index) {
          %m = memref.alloc(%n) : memref<?xi32>
          call @host(%m, %n) : (memref<?xi32>, index) -> ()
          call @print(%m) : (memref<?xi32>) -> ()
          return
        }
        // WAVECC-TEST: 1
        // LAUNCH: host([9] * 4, 3)
        // EXPECT: out = [0, 1, 2, 9]"""
    (path := tmp_path / "t.mlir").write_text(host(launch(body, "%n, %c1, %c1", "%c1, %c1, %c1")) + caller)
    assert main(["run", str(path), "zeros:4", "4"]) == 0
    assert capsys.readouterr().out == "out = [0, 1, 2, 3]\n"
    assert main(["test", str(path)]) == 0


def test_memref_dim_in_a_function():
    sizes = " ".join(
        f"%c{n} = arith.constant {n} : index %d{n} = memref.dim %m, %c{n} : memref<?x3x?xf32>" for n in range(3)
    )
    source = f"func.func @f(%m: memref<?x3x?xf32>) -> (index, index, index) {{ {sizes}\n"
    source += "return %d0, %d1, %d2 : index, index, index }"
    assert mlir.build(source).call("f", np.zeros((2, 3, 5), np.float32))[0].tolist() == (2, 3, 5)
