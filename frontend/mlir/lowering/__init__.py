"""Lowers MLIR to LLVM IR. Calls are inlined and vectors are split, so the IR has only scalars and pointers."""
