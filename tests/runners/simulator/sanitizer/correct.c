// Kernels with no fault. Every SYNC is needed, and every ADD, LOAD, STORE and SWAP meets another thread's.

KERNEL(tree) {
  SHARED unsigned sums[256];
  sums[T] = in[B * 256 + T];
  SYNC
  for (unsigned half = 128; half; half /= 2) {
    if (T < half) sums[T] += sums[T + half];
    SYNC
  }
  out[B * 256 + T] = sums[0];
}

KERNEL(double_buffer) {
  SHARED unsigned rows[2][256];
  rows[0][T] = in[T];
  SYNC
  for (unsigned step = 0; step < n; step++) {
    rows[~step & 1][T] = rows[step & 1][T] + rows[step & 1][(T + 1) % 256];
    SYNC
  }
  out[B * 256 + T] = rows[n & 1][T];
}

KERNEL(tiles) {
  SHARED unsigned tile[256];
  unsigned total = 0;
  for (unsigned step = 0; step < n; step++) {
    tile[T] = in[step * 256 + T];
    SYNC
    total += tile[255 - T];
    SYNC
  }
  out[B * 256 + T] = total;
}

KERNEL(wave_synchronous) {
  SHARED volatile unsigned sums[256];
  sums[T] = in[T];
  for (unsigned half = __gpu_num_lanes() / 2; half; half /= 2) {
    if (__gpu_lane_id() < half) sums[T] += sums[T + half];
    __gpu_sync_lane(~0ull);
  }
  SYNC
  unsigned total = 0;
  for (unsigned first = 0; first < 256; first += __gpu_num_lanes()) total += sums[first];
  out[B * 256 + T] = total;
}

KERNEL(selected_away) {
  SHARED unsigned bests[8];
  unsigned lane = __gpu_lane_id(), waves = 256 / __gpu_num_lanes(), best = in[T];
  if (lane < 20) {
    for (unsigned step = 1; step < 20; step *= 2) {
      unsigned other = SHUFFLE(best, lane + step);
      best = lane + step < 20 && other > best ? other : best;
    }
    if (lane == 0) bests[T / __gpu_num_lanes()] = best;
  }
  SYNC
  out[B * 256 + T] = bests[waves - 1] + __gpu_num_lanes();
}

KERNEL(early_return) {
  SHARED unsigned tile[256];
  if (T >= 250) {
    out[B * 256 + T] = 7;
    return;
  }
  tile[T] = in[T];
  SYNC
  out[B * 256 + T] = tile[249 - T];
}

KERNEL(lds_histogram) {
  SHARED unsigned bins[256];
  bins[T] = 0;
  SYNC
  ADD(bins[in[T] % 5], 1, RELAXED);
  SYNC
  if (T < 5) ADD(out[T], bins[T] + bins[T + 100], RELAXED);
  else if (T == 255) flags[B] = bins[0];
}

KERNEL(message) {
  if (B == 0 && T < 32) {
    in[T] = 3 * T;
    if (T == 0) STORE(flags[0], 1, RELEASE);
  }
  if (B == 1 && T < 32) {
    while (!LOAD(flags[0], ACQUIRE)) {}
    out[T] = in[31 - T];
  }
}

KERNEL(message_in_lds) {
  SHARED unsigned ready, text[32];
  if (T == 64) ready = 0;
  SYNC
  if (T < 32) {
    text[T] = 3 * T;
    if (T == 0) STORE(ready, 1, RELEASE);
  }
  if (T >= 224) {
    while (!LOAD(ready, ACQUIRE)) {}
    out[B * 256 + T - 224] = text[255 - T];
  }
}

KERNEL(fenced_message) {
  if (B == 0 && T < 32) {
    in[T] = 3 * T;
    FENCE(RELEASE);
    if (T == 0) STORE(flags[0], 1, RELAXED);
  }
  if (B == 1 && T < 32) {
    while (!LOAD(flags[0], RELAXED)) {}
    FENCE(ACQUIRE);
    out[T] = in[31 - T];
  }
}

KERNEL(locked) {
  if (__gpu_lane_id() == 0)
    for (unsigned done = 0; !done;)
      if (!SWAP(flags[0], 1, ACQUIRE)) {
        out[0] += __gpu_num_lanes();
        STORE(flags[0], 0, RELEASE);
        done = 1;
      }
}

KERNEL(last_block) {
  SHARED unsigned is_last;
  in[B * 256 + T] += 1;
  SYNC
  if (T == 0) is_last = ADD(flags[0], 1, ACQ_REL) == 1;
  SYNC
  if (is_last) {
    out[T] = in[255 - T] + in[511 - T];
    if (T == 0) flags[0] = 0;
  }
}

// As CUDA programs have it: a fence before the counter, and only the barrier after it.
KERNEL(last_block_with_a_fence) {
  SHARED unsigned is_last;
  if (T == 0) {
    in[B] += 10;
    FENCE(SEQ_CST);
    is_last = ADD(flags[0], 1, RELAXED) == 1;
  }
  SYNC
  if (is_last) {
    out[T] = in[0] + in[1];
    if (T == 0) flags[0] = 0;
  }
}
