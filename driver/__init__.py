"""A compiler and lane simulator for masked wave reductions on GPUs."""
