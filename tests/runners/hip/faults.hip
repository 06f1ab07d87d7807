// `faults NAME` has the fault that is marked with that name. `faults NAME mended` has none.
#include "check.hpp"

#include <cassert>
#include <unistd.h>

template <bool mended> __global__ void total(int *out, const int *in) {
  __shared__ int sum;
  if (threadIdx.x == 0) sum = 0;
  __syncthreads();
  atomicAdd(&sum, in[threadIdx.x]);
  if (mended) __syncthreads();
  if (threadIdx.x == blockDim.x - 1) *out = sum; // race
}
__global__ void fill(int *out, int last) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i <= last) out[i] = i; // overrun, freed, host
}
__global__ void histogram(int *bins, const int *keys) {
  atomicAdd(&bins[keys[threadIdx.x]], 1); // memset
}
__global__ void select(int *out, const int *flags) {
  if (flags[threadIdx.x]) // branch
    atomicAdd(out, threadIdx.x);
}
__global__ void scale(int *to, const int *from) {
  int value = from[threadIdx.x]; // relayed
  to[threadIdx.x] = 3 * value;
}
__global__ void move(int *to, const int *from) {
  to[threadIdx.x] = from[threadIdx.x]; // moved
}
struct Padded { char tag; double value; short count; };
__global__ void make(Padded *out) { out[threadIdx.x].tag = 1, out[threadIdx.x].value = 2, out[threadIdx.x].count = 3; }
__global__ void reverse(Padded *items) {
  __shared__ Padded staged[8];
  staged[threadIdx.x] = items[threadIdx.x];
  __syncthreads();
  items[threadIdx.x] = staged[7 - threadIdx.x];
}
__global__ void leave_early(int *out, int mended) {
  if (mended && threadIdx.x >= 64) return;
  if (threadIdx.x < 64) __syncthreads(); // barrier
  out[threadIdx.x] = 1;
}
__global__ void add_nothing(int *bins, int amount) { bins[threadIdx.x / 2] += amount; } // twins
__global__ void insist(int n) {
  assert(n > 0); // assertion
}
__global__ void wait_for(int *flag) {
  while (!__hip_atomic_load(flag, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT)) {} // endless
}
__global__ void churn(unsigned *cell) {
  for (unsigned long i = 0; i < 1ul << 60; ++i) atomicAdd(cell, 1);
}

int *fresh(size_t count) {
  int *memory;
  OK(hipMalloc(&memory, 4 * count)); // made
  return memory;
}

int main(int count, char **words) {
  std::string name = words[1];
  bool mended = count > 2;
  int *out = fresh(100), *ones = upload(Ints(128, 1)), host[101];
  hipError_t status = hipSuccess;
  size_t copied = 0;
  if (name == "race") (mended ? total<true> : total<false>)<<<1, 128>>>(out, ones);
  if (name == "overrun") fill<<<2, 64>>>(out, mended ? 99 : 100);
  if (name == "host") fill<<<1, 1>>>(mended ? out : host, 0);
  if (mended) OK(hipMemset(out, 0, 400));
  if (name == "memset") histogram<<<1, 64>>>(out, ones), copied = 100;
  if (name == "branch") select<<<1, 64>>>(ones, out), select<<<1, 32>>>(ones, out);
  if (name == "relayed") scale<<<1, 2>>>(ones, out), move<<<1, 2>>>(out, ones), copied = 2;
  if (name == "moved") move<<<1, 64>>>(ones, out), out = ones, copied = 100;
  if (name.rfind("freed", 0) == 0 && !mended) OK(hipFree(out)); // release
  if (name == "freed") fill<<<1, 1>>>(out, 0);
  if (name == "freed-copy") copied = 1;
  if (name == "long-copy") copied = mended ? 100 : 101;
  if (name == "long-fill") status = hipMemset(out + 1, 0, mended ? 396 : 400); // long-fill
  if (name == "barrier") leave_early<<<1, 96>>>(out, mended);
  if (name == "twins") add_nothing<<<1, 8>>>(ones, !mended);
  if (name == "assertion") insist<<<1, 1>>>(mended);
  if (name == "endless") wait_for<<<1, 1>>>(upload<int>({mended}));
  if (name == "padding") {
    Padded *items = (Padded *)out;
    make<<<1, 8>>>(items), reverse<<<1, 8>>>(items), copied = 100;
  }
  if (name == "crash") fill<<<1, 1>>>(out, 0), *(volatile int *)out = 1;
  if (name == "long-alone") churn<<<1, 1>>>((unsigned *)ones);
  if (name == "long") {
    if (!fork()) pause();
    std::printf("%d\n", getpid()), std::fflush(stdout), churn<<<1, 1>>>((unsigned *)ones);
  }
  if (!status) status = hipDeviceSynchronize();
  if (!status) status = hipMemcpy(host, out, 4 * copied, hipMemcpyDeviceToHost); // long-copy, freed-copy
  std::puts(hipGetErrorName(status));
}
