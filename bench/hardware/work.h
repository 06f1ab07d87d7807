// The timed loop, which kernels.c, rivals.cu and partitioned.comp all use, so that they differ in the step alone.
//
// Each result feeds the next value, so no reduction can be dropped, and the last state is a checksum of them all.
// `drift` is 0, but only at run time: the compiler must take every round's mask for a new one.
// nvcc would unroll the loop and a Vulkan driver would not, so it is unrolled here, for both.
#define ROUND(step)                                                                                                    \
  state = state * 1664525u + step;                                                                                     \
  mask += drift;
#define FOUR_ROUNDS(step) ROUND(step) ROUND(step) ROUND(step) ROUND(step)
#define TIMED_LOOP(thread, step)                                                                                       \
  uint32_t state = states[thread], mask = masks[thread];                                                               \
  for (uint32_t round = 0; round < rounds; round += 8) {                                                               \
    FOUR_ROUNDS(step) FOUR_ROUNDS(step)                                                                                \
  }                                                                                                                    \
  states[thread] = state;

#define PARAMETERS uint32_t *states, const uint32_t *masks, uint32_t rounds, uint32_t drift

// The bits of a float from 1 to 2 with a short fraction. A sum of such is exact in any order.
#define SHORT_FLOAT(bits) ((bits) & 0x007f0000u | 0x3f800000u)
