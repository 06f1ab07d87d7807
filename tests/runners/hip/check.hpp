// What the programs beside this share. Each expected value follows HIP's documentation or its runtime's source.
#pragma once
#include <iostream> // before HIP 5's headers, which do not compile otherwise
#ifdef __AMDGCN_WAVEFRONT_SIZE // HIP 5.2 counts on this macro, and on a function that the device library once had
extern "C" __attribute__((device, used)) inline void __atomic_work_item_fence(unsigned, int, int) {
  __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent");
}
#endif

#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#define CHECK(condition) ((condition) ? void() : (std::printf("line %d: %s\n", __LINE__, #condition), std::exit(3)))
#define FAILS(call, status) CHECK((call) == (status))
#define OK(call) FAILS(call, hipSuccess)

template <class T> T *upload(const std::vector<T> &items) {
  T *copy;
  OK(hipMalloc(&copy, items.size() * sizeof(T)));
  OK(hipMemcpy(copy, items.data(), items.size() * sizeof(T), hipMemcpyHostToDevice));
  return copy;
}

template <class T> std::vector<T> download(const T *items, size_t count) {
  std::vector<T> copy(count);
  OK(hipMemcpy(copy.data(), items, count * sizeof(T), hipMemcpyDeviceToHost));
  return copy;
}

using Ints = std::vector<int>;
