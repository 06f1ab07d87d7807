"""LLVM IR as objects. llvmlite cannot edit or fully inspect what it parsed, so wavecc reads LLVM's printed form."""
