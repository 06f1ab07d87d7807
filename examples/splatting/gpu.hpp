// The few calls of the runtime that these programs need, for CUDA and for HIP.
#pragma once
#ifdef __HIP__
#include <hip/hip_runtime.h>
#define GPU(name) hip##name
#else
#define GPU(name) cuda##name
#endif

#include <cstdio>
#include <cstdlib>
#include <vector>

inline void check(GPU(Error_t) status) {
  if (status != GPU(Success)) {
    std::fprintf(stderr, "%s\n", GPU(GetErrorString)(status));
    std::exit(1);
  }
}

template <class T> T *upload(const std::vector<T> &items) {
  T *copy;
  check(GPU(Malloc)(&copy, items.size() * sizeof(T)));
  check(GPU(Memcpy)(copy, items.data(), items.size() * sizeof(T), GPU(MemcpyHostToDevice)));
  return copy;
}

template <class T> std::vector<T> download(const T *items, size_t count) {
  std::vector<T> copy(count);
  check(GPU(GetLastError)());
  check(GPU(Memcpy)(copy.data(), items, count * sizeof(T), GPU(MemcpyDeviceToHost)));
  return copy;
}
