// Prints warps of CUDA's matches and scans, as JSON lines: the file tests/data/h100-matches-and-scans.jsonl.
// Usage: nvcc -arch=native bench/hardware/record.cu -o record && ./record
#include <cooperative_groups.h>
#include <cooperative_groups/scan.h>

#include <cstdint>
#include <cstdio>
#include <random>

namespace cg = cooperative_groups;

constexpr int WARPS = 48;
enum Field { KEY, HIGH, VALUE, MATCH, WIDE_MATCH, ADD, EXCLUSIVE_ADD, UMIN, SMAX, XOR, FIELDS };
const char *NAMES[] = {"key",           "high",          "value",          "match_any_i32",  "match_any_i64",
                       "inclusive_add", "exclusive_add", "inclusive_umin", "inclusive_smax", "inclusive_xor"};

struct Warp {
  uint32_t exec, fields[FIELDS][32];
};

__global__ void run(Warp *warps) {
  Warp &warp = warps[blockIdx.x];
  auto at = [&](Field field) -> uint32_t & { return warp.fields[field][threadIdx.x]; };
  auto tile = cg::tiled_partition<32>(cg::this_thread_block());
  bool is_active = warp.exec >> threadIdx.x & 1;
  auto active = cg::binary_partition(tile, is_active);
  if (!is_active)
    return;
  uint32_t key = at(KEY), value = at(VALUE);
  at(MATCH) = __match_any_sync(warp.exec, key);
  at(WIDE_MATCH) = __match_any_sync(warp.exec, (unsigned long long)at(HIGH) << 32 | key);
  auto group = cg::labeled_partition(active, key);
  at(ADD) = cg::inclusive_scan(group, value);
  at(EXCLUSIVE_ADD) = cg::exclusive_scan(group, value);
  at(UMIN) = cg::inclusive_scan(group, value, cg::less<uint32_t>());
  at(SMAX) = cg::inclusive_scan(group, (int)value, cg::greater<int>());
  at(XOR) = cg::inclusive_scan(group, value, cg::bit_xor<uint32_t>());
}

int main() {
  static Warp warps[WARPS];
  std::mt19937 random(1);
  const uint32_t groups[] = {1, 2, 3, 5, 12, 32}, edges[] = {0, 1, 0x7fffffff, 0x80000000, 0xffffffff};
  for (int number = 0; number < WARPS; number++) {
    Warp &warp = warps[number];
    uint32_t keys[32], execs[] = {~0u, uint32_t(random()), uint32_t(random() & random()), ~0u >> random() % 32};
    warp.exec = execs[number / 6 % 4] | 1u << random() % 32;
    for (uint32_t &key : keys)
      key = number < WARPS / 2 ? random() : 1u << random() % 32;
    for (int lane = 0; lane < 32; lane++) {
      warp.fields[KEY][lane] = keys[random() % groups[number % 6]];
      warp.fields[HIGH][lane] = random() % 2 << number % 32;
      warp.fields[VALUE][lane] = number % 5 == 0 ? edges[random() % 5] : random() >> number % 4 * 8;
    }
  }
  Warp *device;
  cudaMalloc(&device, sizeof warps);
  cudaMemcpy(device, warps, sizeof warps, cudaMemcpyHostToDevice);
  run<<<WARPS, 32>>>(device);
  cudaMemcpy(warps, device, sizeof warps, cudaMemcpyDeviceToHost);
  if (cudaError_t error = cudaGetLastError())
    return fprintf(stderr, "%s\n", cudaGetErrorString(error)), 1;
  for (Warp &warp : warps) {
    printf("{\"exec\":%u", warp.exec);
    for (int field = 0; field < FIELDS; field++) {
      printf(",\"%s\":", NAMES[field]);
      for (int lane = 0; lane < 32; lane++)
        printf("%c%u", lane ? ',' : '[', warp.fields[field][lane]);
      printf("]");
    }
    printf("}\n");
  }
}
