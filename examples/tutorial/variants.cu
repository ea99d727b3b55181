// Steps 2 and 3 of docs/tutorial.md: the mended kernel, and two other ways to sum rows.
#include "matrix.hpp"

__global__ void sum_by_tree(const float* matrix, float* sums) {
  __shared__ float partial[columns];
  const unsigned i = threadIdx.x;
  partial[i] = matrix[blockIdx.x * columns + i];
  for (unsigned half = columns / 2; half > 0; half /= 2) {
    __syncthreads();
    if (i < half) partial[i] += partial[i + half];
  }
  if (i == 0) sums[blockIdx.x] = partial[0];
}

__global__ void sum_by_thread(const float* matrix, float* sums) {
  const unsigned row = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (unsigned i = 0; i < columns; ++i) sum += matrix[row * columns + i];
  sums[row] = sum;
}

__global__ void sum_by_warp(const float* matrix, float* sums) {
  const unsigned row = blockIdx.x * blockDim.y + threadIdx.y;
  float sum = 0;
  for (unsigned i = threadIdx.x; i < columns; i += 32) sum += matrix[row * columns + i];
  for (unsigned lanes = 16; lanes > 0; lanes /= 2) sum += __shfl_down_sync(~0U, sum, lanes);
  if (threadIdx.x == 0) sums[row] = sum;
}

int main() try {
  static_assert(rows % 256 == 0);
  const device_array<float> matrix = make_matrix();
  const device_array<float> sums = make_sums();
  sum_by_tree<<<rows, columns>>>(matrix.data(), sums.data());
  sum_by_thread<<<rows / 256, 256>>>(matrix.data(), sums.data());
  sum_by_warp<<<rows / 8, dim3(32, 8)>>>(matrix.data(), sums.data());
  print_first(sums);
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
