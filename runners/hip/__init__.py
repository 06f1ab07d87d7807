"""A stand-in for HIP's runtime. `forward.c` lives in the program, and passes each call to a `Runtime` in wavecc."""
