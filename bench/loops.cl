// Four shapes of work. Each kernel takes its output, its input and a count.

kernel void primes(global uint *out, global const uint *in, uint count) {
  uint found = 0;
  for (uint candidate = 2; candidate < count; candidate++) {
    bool is_prime = true;
    for (uint divisor = 2; divisor * divisor <= candidate; divisor++)
      if (candidate % divisor == 0) {
        is_prime = false;
        break;
      }
    found += is_prime;
  }
  out[0] = found;
}

kernel void chase(global uint *out, global const uint *next, uint count) {
  uint at = get_global_id(0);
  for (uint i = 0; i < count; i++)
    at = next[at];
  out[get_global_id(0)] = at;
}

kernel void rotate_sum(global uint *out, global const uint *in, uint count) {
  local uint cells[256];
  uint me = get_local_id(0), value = in[me];
  for (uint i = 0; i < count; i++) {
    cells[me] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    value += cells[(me + 1) % 256];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[me] = value;
}

// A matrix of 256 x count times one of count x 256, which follows it.
kernel void product(global uint *out, global const uint *in, uint count) {
  uint row = get_global_id(0) / 256, column = get_global_id(0) % 256, sum = 0;
  for (uint k = 0; k < count; k++)
    sum += in[row * count + k] * in[(count + k) * 256 + column];
  out[get_global_id(0)] = sum;
}
