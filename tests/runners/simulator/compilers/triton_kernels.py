"""python triton_kernels.py TARGET FOLDER writes NAME.hsaco for each kernel, and their launches as kernels.json.

Triton has its own LLVM, so it gets its own process.
"""

import json
import sys
from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit
def elementwise(out, x, y, n, N: tl.constexpr):
    at = tl.program_id(0) * N + tl.arange(0, N)
    a, b = tl.load(x + at, at < n), tl.load(y + at, at < n)
    tl.store(out + at, tl.where(a > 0, a * b + 1, tl.exp(a) / (1 + b * b)), at < n)


@triton.jit
def softmax(out, x, n, N: tl.constexpr):
    at = tl.arange(0, N)
    row = tl.load(x + tl.program_id(0) * n + at, at < n, -float("inf"))
    weights = tl.exp(row - tl.max(row))
    tl.store(out + tl.program_id(0) * n + at, weights / tl.sum(weights), at < n)


@triton.jit
def scan(out, x, N: tl.constexpr):
    tl.store(out + tl.arange(0, N), tl.cumsum(tl.load(x + tl.arange(0, N))))


@triton.jit
def sort(out, x, N: tl.constexpr):
    tl.store(out + tl.arange(0, N), tl.sort(tl.load(x + tl.arange(0, N))))


@triton.jit
def atomics(sums, greatest, keys, x, n, N: tl.constexpr):
    at = tl.program_id(0) * N + tl.arange(0, N)
    key, value = tl.load(keys + at, at < n), tl.load(x + at, at < n)
    tl.atomic_add(sums + key, value, at < n)
    tl.atomic_max(greatest + key, at, at < n)


@triton.jit
def attention(out, q, k, v, n, N: tl.constexpr):
    rows, columns = tl.program_id(0) * N + tl.arange(0, N), tl.arange(0, N)
    queries = tl.load(q + rows[:, None] * N + columns)
    most, total, sums = tl.full([N], -float("inf"), tl.float32), tl.zeros([N], tl.float32), tl.zeros([N, N], tl.float32)
    for start in range(0, n, N):
        at = (start + columns)[:, None] * N + columns
        scores = tl.dot(queries, tl.trans(tl.load(k + at))) * 0.125
        new = tl.maximum(most, tl.max(scores, 1))
        weights, decay = tl.exp(scores - new[:, None]), tl.exp(most - new)
        total, most = total * decay + tl.sum(weights, 1), new
        sums = tl.dot(weights.to(tl.float16), tl.load(v + at), sums * decay[:, None])
    tl.store(out + rows[:, None] * N + columns, sums / total[:, None])


@triton.jit
def product(out, a, b, depth, N: tl.constexpr, K: tl.constexpr):
    """out = a @ b, for a of [N, depth]."""
    outer, inner, total = tl.arange(0, N), tl.arange(0, K), tl.zeros([N, N], out.dtype.element_ty)
    for start in range(0, depth, K):
        left, right = (
            tl.load(a + outer[:, None] * depth + start + inner),
            tl.load(b + (start + inner)[:, None] * N + outer),
        )
        total = tl.dot(left, right, total, out_dtype=out.dtype.element_ty)
    tl.store(out + outer[:, None] * N + outer, total)


@triton.jit
def tiled_product(out, a, b, rows, columns, depth, N: tl.constexpr):
    """On gfx950 its tiles are loaded straight into LDS, one step ahead."""
    row, column = tl.program_id(0) * N + tl.arange(0, N)[:, None], tl.program_id(1) * N + tl.arange(0, N)
    total = tl.zeros([N, N], tl.float32)
    for start in range(0, depth, N):
        inner = start + tl.arange(0, N)
        left = tl.load(a + row * depth + inner, (row < rows) & (inner < depth), 0.0)
        right = tl.load(b + inner[:, None] * columns + column, (inner[:, None] < depth) & (column < columns), 0.0)
        total = tl.dot(left, right, total)
    tl.store(out + row * columns + column, total, (row < rows) & (column < columns))


@triton.jit
def rough_product(out, a, b, N: tl.constexpr):
    at = tl.arange(0, N)[:, None] * N + tl.arange(0, N)
    tl.store(out + at, tl.dot(tl.load(a + at), tl.load(b + at), input_precision="tf32"))


@triton.jit
def scaled_product(out, a, a_scales, b, b_scales, N: tl.constexpr):
    """a is [N, 128] of 8-bit floats, and b its transpose's shape in 4-bit floats."""
    outer = tl.arange(0, N)
    left = tl.load(a + outer[:, None] * 128 + tl.arange(0, 128))
    right = tl.load(b + outer * 64 + tl.arange(0, 64)[:, None])
    at = outer[:, None] * 4 + tl.arange(0, 4)
    total = tl.dot_scaled(left, tl.load(a_scales + at), "e4m3", right, tl.load(b_scales + at), "e2m1")
    tl.store(out + outer[:, None] * N + outer, total)


@triton.jit
def convert(out, x, N: tl.constexpr):
    tl.store(out + tl.arange(0, N), tl.load(x + tl.arange(0, N)).to(out.dtype.element_ty))


def kernels(target):
    yield "elementwise", elementwise, "*fp32 *fp32 *fp32 i32", {"N": 512}
    yield "softmax", softmax, "*fp32 *fp32 i32", {"N": 512}
    yield "scan", scan, "*i32 *i32", {"N": 1024}
    yield "sort", sort, "*fp32 *fp32", {"N": 256}
    yield "atomics", atomics, "*fp32 *i32 *i32 *fp32 i32", {"N": 256}
    yield "attention", attention, "*fp32 *fp16 *fp16 *fp16 i32", {"N": 32}
    small = {"gfx942": ["fp8e4b8", "fp8e5b16"], "gfx950": ["fp8e4nv", "fp8e5"], "gfx1201": ["fp8e4nv", "fp8e5"]}.get(
        target, []
    )
    for type in ["fp16", "bf16", "fp32", "fp64", "i8", *small]:
        result = {"i8": "i32", "fp64": "fp64"}.get(type, "fp32")
        for size, depth in ((16, 32), (64, 64), *([(16, 128)] if type in ("i8", *small) else [])):
            yield f"product {type} {size} {depth}", product, f"*{result} *{type} *{type} i32", {"N": size, "K": depth}
    yield "tiled_product", tiled_product, "*fp32 *fp16 *fp16 i32 i32 i32", {"N": 64}
    for size in (16, 64):
        if target == "gfx942":
            yield f"rough_product {size}", rough_product, "*fp32 *fp32 *fp32", {"N": size}
        if target == "gfx950":
            yield f"scaled_product {size}", scaled_product, "*fp32 *u8 *u8 *u8 *u8", {"N": size}
    for type in small:
        for wide in ("fp32", "fp16", "bf16"):
            yield f"convert {wide} {type}", convert, f"*{type} *{wide}", {"N": 1024}
            yield f"convert {type} {wide}", convert, f"*{wide} *{type}", {"N": 1024}


def main(target, folder):
    launches, wave = {}, 64 if target.startswith("gfx9") else 32
    for name, kernel, types, constants in kernels(target):
        signature = dict(zip(kernel.arg_names, types.split() + ["constexpr"] * len(constants), strict=True))
        # As for a call with small, aligned tensors. That is when Triton uses buffer instructions.
        known = [["tt.divisibility", 16], ["tt.pointer_range", 32]]
        hints = {(n,): known for n, type in enumerate(signature.values()) if type[0] == "*"}
        sizes = (n for n, name in enumerate(signature) if name in ("rows", "columns", "depth"))
        hints |= {(n,): known[:1] for n in sizes}
        compiled = triton.compile(ASTSource(kernel, signature, constants, hints), GPUTarget("hip", target, wave))
        Path(folder, f"{name}.hsaco").write_bytes(compiled.asm["hsaco"])
        launches[name] = {"block": compiled.metadata.num_warps * wave, "shared_bytes": compiled.metadata.shared}
    Path(folder, "kernels.json").write_text(json.dumps(launches))


if __name__ == "__main__":
    main(*sys.argv[1:])
