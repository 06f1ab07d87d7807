"""Everything that calls LLVM. It runs in other processes, because LLVM ends its process on some errors."""
