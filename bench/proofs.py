"""The table of docs/proving.md: proves builtins one by one, and prints the CPU time that each takes.

python bench/proofs.py gfx1100 32 '_i32 '
"""

import argparse
import re
import resource

import wavecc
from wavecc.common.operations import KINDS, OPERATIONS, SCALARS, Reduction, Strategy

C_TYPES = {"i32": "int", "i64": "long", "f16": "_Float16", "f32": "float", "f64": "double"}


def source_of(reduction: Reduction, strategy: Strategy) -> str:
    type = ("unsigned " if reduction.operation.name.startswith("u") else "") + C_TYPES[reduction.scalar.name]
    builtin = "__builtin_" + reduction.intrinsic.removeprefix("llvm.").removesuffix(".i64").replace(".", "_")
    return f"{type} f({type} value, unsigned long mask) {{ return {builtin}(value, mask, {strategy}); }}"


def cpu_seconds() -> float:
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target")
    parser.add_argument("wave", type=int)
    parser.add_argument("pattern", nargs="?", default="", help="picks among names such as 'inclusive_add_i32 0'")
    parser.add_argument("--timeout", type=float, help="for each proof")
    arguments = parser.parse_args()
    reductions = [Reduction(o, SCALARS[t], 64, kind) for t in C_TYPES for o in OPERATIONS.values() for kind in KINDS]
    for strategy in Strategy:
        for reduction in reductions:
            name = f"{reduction} {strategy}"
            if reduction.exists and re.search(arguments.pattern, name):
                start = cpu_seconds()
                program = wavecc.compile(source_of(reduction, strategy), arguments.target, arguments.wave)
                (site,) = program.prove(timeout=arguments.timeout).sites
                print(f"{name:32}{cpu_seconds() - start:7.1f} s  {site.status}  {site.refusal or ''}", flush=True)


if __name__ == "__main__":
    main()
