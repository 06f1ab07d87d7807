/* alignas and alignof are keywords in wavecc, as in C23. */
