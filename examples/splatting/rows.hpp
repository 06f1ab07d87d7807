// Adds each row of numbers to the sum that its key names, as when particles are spread onto a grid.
#pragma once
#include <wavecc.hpp>

#ifndef LENGTH
#define LENGTH 10
#define NUMBER float
#endif

// The rows lie column by column, and the sums row by row.
extern "C" __global__ void add_rows(int count, const int *keys, const NUMBER *columns, NUMBER *sums) {
  int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index >= count)
    return;
  NUMBER row[LENGTH];
  for (int column = 0; column < LENGTH; ++column)
    row[column] = columns[column * count + index];
  wavecc::scatter_add(&sums[keys[index] * LENGTH], row);
}
