"""Lowers the checked tree to LLVM IR."""
