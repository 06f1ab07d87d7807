// rocPRIM's device-wide algorithms, beside the standard library's. The argument is the number of items.
#include "check.hpp"

#include <rocprim/device/device_radix_sort.hpp>
#include <rocprim/device/device_reduce.hpp>
#include <rocprim/device/device_scan.hpp>

#include <algorithm>
#include <numeric>
#include <random>

template <class Call> void with_storage(Call call) {
  size_t bytes = 0;
  void *storage = nullptr;
  OK(call(storage, bytes)), OK(hipMalloc(&storage, bytes)), OK(call(storage, bytes)), OK(hipFree(storage));
}

int main(int, char **words) {
  Ints items(std::atoi(words[1])), expected(items.size());
  std::minstd_rand random;
  for (int &item : items) item = int(random() % 20001) - 10000;
  size_t count = items.size();
  int *in = upload(items), *out;
  OK(hipMalloc(&out, 4 * count));

  with_storage([&](void *p, size_t &n) { return rocprim::reduce(p, n, in, out, 0, count, rocprim::plus<int>()); });
  CHECK(download(out, 1)[0] == std::accumulate(items.begin(), items.end(), 0));
  with_storage([&](void *p, size_t &n) { return rocprim::inclusive_scan(p, n, in, out, count, rocprim::plus<int>()); });
  std::partial_sum(items.begin(), items.end(), expected.begin());
  CHECK(download(out, count) == expected);
  with_storage([&](void *p, size_t &n) { return rocprim::radix_sort_keys(p, n, in, out, count); });
  std::sort(items.begin(), items.end());
  CHECK(download(out, count) == items);
}
