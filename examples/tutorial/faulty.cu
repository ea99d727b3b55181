// Step 1 of docs/tutorial.md: a kernel with a race.
#include "matrix.hpp"

__global__ void sum_by_tree(const float* matrix, float* sums) {
  __shared__ float partial[columns];
  const unsigned i = threadIdx.x;
  partial[i] = matrix[blockIdx.x * columns + i];
  __syncthreads();
  for (unsigned half = columns / 2; half > 0; half /= 2) {
    if (i < half) partial[i] += partial[i + half];
    if (half >= 32) __syncthreads();  // "one warp needs no barrier"
  }
  if (i == 0) sums[blockIdx.x] = partial[0];
}

int main() try {
  const device_array<float> matrix = make_matrix();
  const device_array<float> sums = make_sums();
  sum_by_tree<<<rows, columns>>>(matrix.data(), sums.data());
  print_first(sums);
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
