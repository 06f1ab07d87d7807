"""LLVM IR with the reduction intrinsics to code for a target."""
