// Makes HIP's calls, rightly and wrongly. Its argument is the major version of the runtime that it links.
#include "check.hpp"

#include <dlfcn.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

__device__ int counter = 5;
__constant__ short table[4];
__managed__ int shared_total = 100;

__global__ void add(int *to, int amount) { to[blockIdx.x * blockDim.x + threadIdx.x] += amount; }
__global__ void count(int *seen) { *seen = counter += table[2], shared_total++; }
__global__ void __launch_bounds__(64) bounded() {}
__global__ void greet(int n) { printf("thread %d of %d\n", int(threadIdx.x), n); }
struct Mixed { char tag; double scale; int *out; };
__global__ void mixed(short a, Mixed m) {
  extern __shared__ int cells[];
  cells[threadIdx.x] = a * m.scale + m.tag + threadIdx.x;
  __syncthreads();
  m.out[threadIdx.x] = cells[threadIdx.x ^ 1];
}
extern "C" __device__ void __ockl_grid_sync();
extern "C" __device__ int __ockl_grid_is_valid();
__global__ void rotate(int *cells, int rounds) {
  int me = blockIdx.x * blockDim.x + threadIdx.x, all = gridDim.x * blockDim.x;
  for (int round = 0; round < rounds; ++round) {
    int next = cells[(me + 100) % all];
    __ockl_grid_sync();
    cells[me] = next;
    __ockl_grid_sync();
  }
}
__global__ void is_cooperative(int *out) { *out = __ockl_grid_is_valid(); }

int attribute(hipDeviceAttribute_t which) {
  int value;
  OK(hipDeviceGetAttribute(&value, which, 0));
  return value;
}

void device(int version) {
  int number;
  OK(hipGetDeviceCount(&number)), CHECK(number == 1);
  OK(hipRuntimeGetVersion(&number)), CHECK(number / 10000000 == version);
  hipDeviceProp_t p;
  OK(hipGetDeviceProperties(&p, 0));
  std::printf("%s %d.%d, waves of %d\n", p.gcnArchName, p.major, p.minor, p.warpSize);
  CHECK(p.maxThreadsPerBlock == 1024 && p.maxThreadsDim[2] == 1024 && p.maxGridSize[0] == 2147483647);
  CHECK(p.sharedMemPerBlock == 65536 && p.maxSharedMemoryPerMultiProcessor == 65536 && p.totalGlobalMem == 16ul << 30);
  CHECK(p.arch.hasDoubles && p.arch.hasWarpShuffle && p.arch.has3dGrid && !p.arch.hasDynamicParallelism);
  CHECK(p.managedMemory && p.cooperativeLaunch && p.canMapHostMemory && !p.integrated && !p.isMultiGpuBoard);
#define SAME(field, name) CHECK(p.field > 0 && p.field == attribute(hipDeviceAttribute##name))
  SAME(warpSize, WarpSize), SAME(multiProcessorCount, MultiprocessorCount), SAME(clockRate, ClockRate);
  SAME(maxThreadsDim[1], MaxBlockDimY), SAME(maxGridSize[2], MaxGridDimZ), SAME(major, ComputeCapabilityMajor);
  SAME(regsPerBlock, MaxRegistersPerBlock), SAME(sharedMemPerBlock, MaxSharedMemoryPerBlock), SAME(memPitch, MaxPitch);
  SAME(l2CacheSize, L2CacheSize), SAME(memoryBusWidth, MemoryBusWidth), SAME(memoryClockRate, MemoryClockRate);
  SAME(maxThreadsPerMultiProcessor, MaxThreadsPerMultiProcessor), SAME(totalConstMem, TotalConstantMemory);
  SAME(textureAlignment, TextureAlignment), SAME(concurrentManagedAccess, ConcurrentManagedAccess);
  FAILS(hipDeviceGetAttribute(&number, hipDeviceAttribute_t(5000), 0), hipErrorInvalidValue);
  FAILS(hipGetDeviceProperties(&p, 1), hipErrorInvalidDevice);

  FAILS(hipSetDevice(1), hipErrorInvalidDevice);
  FAILS(hipPeekAtLastError(), hipErrorInvalidDevice);
  OK(hipSetDevice(0));
  FAILS(hipGetLastError(), version >= 7 ? hipErrorInvalidDevice : hipSuccess);
  OK(hipGetLastError());
  CHECK(!std::strcmp(hipGetErrorName(hipErrorInvalidValue), "hipErrorInvalidValue"));
}

void memory(int version) {
  int *d = (int *)8, host[8] = {1, 2, 3, 4, 5, 6, 7, 8};
  size_t before, after, total, size, pitch;
  OK(hipMalloc(&d, 0)), CHECK(!d), OK(hipFree(nullptr));
  FAILS(hipMalloc(nullptr, 4), hipErrorInvalidValue);
  FAILS(hipMalloc(&d, size_t(1) << 50), hipErrorOutOfMemory);
  OK(hipMemGetInfo(&before, &total)), OK(hipMalloc(&d, 32)), OK(hipMemGetInfo(&after, &total));
  CHECK(before - after >= 32 && size_t(d) % 256 == 0);
  OK(hipMemset(d, 1, 32)), OK(hipMemsetD16(d + 1, 0x203, 2)), OK(hipMemsetD32Async(d + 2, -7, 2, 0));
  OK(hipMemcpy(d + 4, host, 8, hipMemcpyDefault)), OK(hipMemcpyDtoD(d + 6, d + 3, 8));
  CHECK(download(d, 8) == Ints({0x1010101, 0x2030203, -7, -7, 1, 2, -7, 1}));
  OK(hipMemcpy(host, host + 6, 8, hipMemcpyHostToHost)), CHECK(host[1] == 8);
  OK(hipMemcpy(nullptr, nullptr, 0, hipMemcpyDefault));
  FAILS(hipMemcpy(d, nullptr, 4, hipMemcpyHostToDevice), hipErrorInvalidValue);
  FAILS(hipMemcpy(d, host, 4, hipMemcpyKind(9)), hipErrorInvalidMemcpyDirection);
  void *base;
  OK(hipMemGetAddressRange(&base, &size, d + 3)), CHECK(base == d && size == 32);

  hipPointerAttribute_t a;
  OK(hipPointerGetAttributes(&a, d + 1));
  CHECK(*(int *)&a == (version >= 6 ? 2 : 1) && a.devicePointer == d + 1 && !a.hostPointer && !a.isManaged);
  FAILS(hipPointerGetAttributes(&a, host), version >= 6 ? hipSuccess : hipErrorInvalidValue);

  OK(hipMallocPitch((void **)&d, &pitch, 12, 3)), CHECK(pitch >= 12);
  OK(hipMemset2D(d, pitch, 0, 12, 3));
  OK(hipMemcpy2D(d, pitch, host + 2, 12, 8, 2, hipMemcpyHostToDevice));
  Ints rows(9);
  OK(hipMemcpy2DAsync(rows.data(), 12, d, pitch, 12, 3, hipMemcpyDeviceToHost, 0));
  CHECK(rows == Ints({3, 4, 0, 6, 7, 0, 0, 0, 0}));
  FAILS(hipMemcpy2D(d, 4, host, 12, 8, 2, hipMemcpyHostToDevice), hipErrorInvalidPitchValue);

  int *pinned, *managed, *mapped;
  OK(hipHostMalloc(&pinned, 8)), OK(hipMallocManaged(&managed, 1 << 20)), OK(hipHostRegister(host, sizeof host, 0));
  FAILS(hipHostRegister(host + 1, 4, 0), hipErrorHostMemoryAlreadyRegistered);
  OK(hipHostGetDevicePointer((void **)&mapped, host + 2, 0)), OK(hipMemPrefetchAsync(managed, 8, 0, 0));
  pinned[0] = 10, managed[70000] = 20, host[2] = 30;
  for (int *each : {pinned, managed + 70000, mapped, host + 2}) add<<<1, 1>>>(each, 1);
  OK(hipDeviceSynchronize()), CHECK(pinned[0] == 11 && managed[70000] == 21 && host[2] == 32 && host[3] == 4);
  OK(hipPointerGetAttributes(&a, managed)), CHECK(a.isManaged && a.hostPointer == managed);
  OK(hipHostFree(pinned)), OK(hipFree(managed)), OK(hipHostUnregister(host));
  FAILS(hipHostUnregister(host), hipErrorHostMemoryNotRegistered);
  OK(hipMallocAsync((void **)&d, 4, 0)), OK(hipFreeAsync(d, 0));
  (void)hipGetLastError();
}

void variables() {
  short given[] = {2, 3};
  int *seen = upload<int>({0}), value, *address;
  size_t size;
  OK(hipMemcpyToSymbol((const void *)table, given, 4, 2, hipMemcpyHostToDevice));
  count<<<1, 1>>>(seen), count<<<1, 1>>>(seen);
  OK(hipMemcpyFromSymbol(&value, (const void *)&counter, 4, 0, hipMemcpyDefault));
  CHECK(value == 11 && download(seen, 1)[0] == 11 && shared_total == 102);
  OK(hipGetSymbolAddress((void **)&address, counter)), OK(hipGetSymbolSize(&size, table)), CHECK(size == 8);
  add<<<1, 1>>>(address, 4), CHECK(download(address, 1)[0] == 15);
  FAILS(hipGetSymbolSize(&size, given), hipErrorInvalidSymbol);
  OK(hipDeviceReset()), OK(hipMemcpyFromSymbol(&value, (const void *)&counter, 4, 0, hipMemcpyDefault)), CHECK(value == 5);
  (void)hipGetLastError();
}

void streams() {
  hipStream_t stream;
  hipEvent_t start, stop, untimed;
  unsigned flags;
  int priority, calls = 0, *d = upload<int>({0});
  float milliseconds;
  OK(hipStreamCreateWithPriority(&stream, hipStreamNonBlocking, -9));
  OK(hipStreamGetFlags(stream, &flags)), OK(hipStreamGetPriority(stream, &priority)), CHECK(flags == 1 && priority == -1);
  OK(hipEventCreate(&start)), OK(hipEventCreate(&stop)), OK(hipEventCreateWithFlags(&untimed, hipEventDisableTiming));
  FAILS(hipEventElapsedTime(&milliseconds, start, stop), hipErrorInvalidHandle);
  OK(hipEventRecord(start, stream)), add<<<1, 1, 0, stream>>>(d, 3), OK(hipEventRecord(stop, stream));
  OK(hipStreamWaitEvent(hipStreamPerThread, stop, 0)), OK(hipEventSynchronize(stop)), OK(hipEventRecord(untimed));
  OK(hipEventElapsedTime(&milliseconds, start, stop)), CHECK(milliseconds > 0);
  FAILS(hipEventElapsedTime(&milliseconds, start, untimed), hipErrorInvalidHandle);
  OK(hipStreamAddCallback(stream, [](hipStream_t, hipError_t e, void *p) { *(int *)p += 1 + e; }, &calls, 0));
  OK(hipStreamSynchronize(stream)), CHECK(calls == 1), OK(hipStreamDestroy(stream)), OK(hipEventDestroy(stop));
  FAILS(hipStreamQuery(stream), hipErrorContextIsDestroyed);
  FAILS(hipStreamDestroy(0), hipErrorInvalidHandle);
  FAILS(hipEventCreateWithFlags(&stop, 0x100), hipErrorInvalidValue);
  (void)hipGetLastError();
}

void launches() {
  int *d = upload(Ints(4)), blocks, threads, rounds = 2;
  mixed<<<1, 4, 16>>>(3, {1, 2.0, d});
  OK(hipGetLastError()), CHECK(download(d, 4) == Ints({8, 7, 10, 9}));
  std::printf("before\n"), greet<<<1, 2>>>(2), std::printf("after\n");
  hipFuncAttributes f;
  OK(hipFuncGetAttributes(&f, (void *)bounded)), CHECK(f.maxThreadsPerBlock == 64 && f.maxDynamicSharedSizeBytes == 65536);
  OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, mixed, 64, 20000)), CHECK(blocks == 3);
  OK(hipOccupancyMaxPotentialBlockSize(&blocks, &threads, bounded)), CHECK(threads == 64 && blocks > 0);

  Ints cells(5 * 96);
  for (size_t i = 0; i < cells.size(); ++i) cells[i] = i;
  void *arguments[] = {&(d = upload(cells)), &rounds};
  OK(hipLaunchCooperativeKernel((void *)rotate, 5, 96, arguments, 0, 0));
  cells = download(d, cells.size());
  for (size_t i = 0; i < cells.size(); ++i) CHECK(cells[i] == (i + 200) % cells.size());
  OK(hipLaunchCooperativeKernel((void *)is_cooperative, 1, 1, arguments, 0, 0)), is_cooperative<<<1, 1>>>(d + 1);
  CHECK(download(d, 2) == Ints({1, 0}));
}

void threads_and_forks() {
  std::vector<std::thread> threads;
  for (int number = 0; number < 4; ++number)
    threads.emplace_back([=] {
      int *own = upload(Ints(8));
      for (int round = 0; round < 10; ++round) add<<<number + 1, 2>>>(own, number), OK(hipGetLastError());
      CHECK(download(own, 8)[2 * number + 1] == 10 * number);
      FAILS(hipSetDevice(7), hipErrorInvalidDevice);
    });
  for (auto &thread : threads) thread.join();
  OK(hipGetLastError());
  std::fflush(stdout);
  if (pid_t child = fork()) {
    int status;
    CHECK(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 9);
  } else {
    int *own = upload<int>({4});
    add<<<1, 1>>>(own, 5), _exit(download(own, 1)[0]);
  }
}

void refusals() {
  hipGraph_t graph;
  int *d = upload(Ints(1)), rounds = 1;
  void *arguments[] = {&d, &rounds};
  for (int twice = 0; twice < 2; ++twice) FAILS(hipGraphCreate(&graph, 0), hipErrorNotSupported);
  add<<<1, 2048>>>(d, 0), FAILS(hipGetLastError(), hipErrorInvalidConfiguration);
  add<<<0, 1>>>(d, 0), FAILS(hipGetLastError(), hipErrorInvalidConfiguration);
  add<<<1, 1, 1 << 20>>>(d, 0), FAILS(hipGetLastError(), hipErrorInvalidValue);
  bounded<<<1, 128>>>(), FAILS(hipGetLastError(), hipErrorLaunchFailure);
  FAILS(hipLaunchKernel((void *)attribute, 1, 1, arguments, 0, 0), hipErrorInvalidDeviceFunction);
  FAILS(hipLaunchCooperativeKernel((void *)rotate, 100000, 64, arguments, 0, 0), hipErrorCooperativeLaunchTooLarge);
  FAILS(hipFree(d + 1), hipErrorInvalidValue), OK(hipFree(d)), FAILS(hipFree(d), hipErrorInvalidValue);
}

int main(int, char **words) {
  if (std::string(words[1]) == "refusals") return refusals(), 0;
  int version = std::atoi(words[1]);
  device(version), memory(version), variables(), streams(), launches(), threads_and_forks();
}
