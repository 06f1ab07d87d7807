// `exec MODE COUNT [BYTES]` prints the seconds that a round takes. See exec.py.
#include <hip/hip_runtime.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>

extern "C" __global__ void scale(float *v, float s) { v[threadIdx.x] *= s; }

#define OK(call) ((call) == hipSuccess ? void() : std::exit(2))

int main(int count, char **words) {
  std::string mode = words[1];
  float *device, host[64] = {1};
  OK(hipMalloc(&device, count > 3 ? std::atol(words[3]) : sizeof host));
  OK(hipMemcpy(device, host, sizeof host, hipMemcpyHostToDevice));
  auto round = [&](int number) {
    if (mode == "launch") {
      scale<<<1, 64>>>(device, 1.0f);
      OK(hipMemcpy(host, device, sizeof host, hipMemcpyDeviceToHost));
    } else {
      void *memory;
      OK(number % 2 ? hipMalloc(&memory, 4096) : hipHostMalloc(&memory, 4096));
      OK(hipMemset(memory, 1, 4096)), OK(hipFree(memory));
    }
  };
  round(0);
  int rounds = std::atoi(words[2]);
  auto start = std::chrono::steady_clock::now();
  for (int number = 0; number < rounds; ++number) round(number);
  std::printf("%g\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / (rounds ?: 1));
  return host[0] != 1;
}
