"""Compiles hot segments for the host, by running their steps on arrays that write LLVM IR."""
