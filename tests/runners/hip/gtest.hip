// A suite of GoogleTest's, of which one test forks.
#include "check.hpp"

#include <gtest/gtest.h>

template <class T> __global__ void sum_pairs(T *items) { items[threadIdx.x] += __shfl_xor(items[threadIdx.x], 1); }

template <class T> struct Pairs : testing::Test {};
using Numbers = testing::Types<int, float, double>;
TYPED_TEST_SUITE(Pairs, Numbers);

TYPED_TEST(Pairs, AreSummed) {
  TypeParam *items = upload<TypeParam>({1, 2, 30, 40});
  sum_pairs<<<1, 4>>>(items);
  ASSERT_EQ(hipGetLastError(), hipSuccess);
  EXPECT_EQ(download(items, 4), std::vector<TypeParam>({3, 3, 70, 70}));
}

TEST(Copies, WorkInAChild) { EXPECT_EXIT(std::exit(download(upload<int>({6}), 1)[0]), testing::ExitedWithCode(6), ""); }
