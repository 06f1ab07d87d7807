// Kernels as people write them for HIP, with nothing of wavecc's. test_hip.py runs them.
#include <hip/hip_runtime.h>

struct Matrix { float *data; int rows, columns; };
struct Point { float x, y, z; };
struct Twice { __device__ float operator()(float x) const { return 2 * x; } };

static __constant__ float weights[16];
namespace stats { __device__ unsigned launches = 100; }
__device__ const int *lookup;

template <int Tile> __global__ void __launch_bounds__(Tile *Tile) multiply(Matrix a, Matrix b, Matrix c) {
  __shared__ float left[Tile][Tile], right[Tile][Tile];
  int row = blockIdx.y * Tile + threadIdx.y, column = blockIdx.x * Tile + threadIdx.x;
  float sum = 0;
  for (int start = 0; start < a.columns; start += Tile) {
    int x = start + threadIdx.x, y = start + threadIdx.y;
    left[threadIdx.y][threadIdx.x] = row < a.rows && x < a.columns ? a.data[row * a.columns + x] : 0;
    right[threadIdx.y][threadIdx.x] = y < b.rows && column < b.columns ? b.data[y * b.columns + column] : 0;
    __syncthreads();
    for (int k = 0; k < Tile; k++)
      sum += left[threadIdx.y][k] * right[k][threadIdx.x];
    __syncthreads();
  }
  if (row < c.rows && column < c.columns)
    c.data[row * c.columns + column] = sum;
}

__global__ void softmax(float *__restrict__ out, const float *__restrict__ in) {
  extern __shared__ float partial[];
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float value = expf(in[i]), sum = value;
  for (int offset = warpSize / 2; offset > 0; offset /= 2)
    sum += __shfl_down(sum, offset);
  if (threadIdx.x % warpSize == 0)
    partial[threadIdx.x / warpSize] = sum;
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup", "local");
  __syncthreads();
  float total = 0;
  for (int wave = 0; wave < blockDim.x / warpSize; wave++)
    total += partial[wave];
  out[i] = value / total;
}

template <class F> __global__ void smooth(float *out, const Point *points, int taps, F f) {
  float sum = 0;
  for (int k = 0; k < taps; k++)
    sum += weights[k] * points[lookup[threadIdx.x + k]].y;
  out[threadIdx.x] = f(sum);
  if (threadIdx.x == 0)
    atomicAdd(&stats::launches, 1);
}

__global__ void gather(int *out, const int *const *rows) { out[threadIdx.x] = rows[threadIdx.x][1]; }

__global__ void votes(long long (*out)[12], const int *in) {
  int v = in[threadIdx.x];
  long long *row = out[threadIdx.x];
  row[0] = __syncthreads_count(v > 0);
  row[1] = __syncthreads_and(v > 0) + 2 * __syncthreads_and(v != 0);
  row[2] = __syncthreads_or(v == 0) + 2 * __syncthreads_or(v > 0);
  row[3] = __mulhi(v, v >> 1);
  row[4] = __umulhi(v, v);
  row[5] = __mul24(v, 3);
  row[6] = __clz(v);
  row[7] = __reduce_min_sync(__activemask(), v);
  if (v > 0) {
    row[8] = __any(v % 16 == 1);
    row[9] = __all(v > 1 << 26);
    row[10] = __popcll(__ballot(1) & __lanemask_lt());
    row[11] = __lane_id();
  }
}

int main() {
  multiply<4><<<dim3(2, 2), dim3(4, 4)>>>(Matrix{}, Matrix{}, Matrix{});
  multiply<8><<<1, dim3(8, 8)>>>(Matrix{}, Matrix{}, Matrix{});
  float taps[3] = {};
  (void)hipMemcpyToSymbol(weights, taps, sizeof taps);
  hipLaunchKernelGGL(smooth<Twice>, 1, 8, 0, 0, nullptr, nullptr, 3, Twice{});
  return hipDeviceSynchronize() != hipSuccess;
}
