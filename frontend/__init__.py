"""Source languages to LLVM IR with the reduction intrinsics."""
