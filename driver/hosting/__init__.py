"""`wavecc exec`: the process that watches over a program, and one for each of its processes that uses the GPU."""
