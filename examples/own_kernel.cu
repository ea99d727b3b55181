// Your own functions and kernels, on the GPU. Prints 0.009.
#include "device_array.hpp"

#include <lanewise/algorithm.cuh>
#include <lanewise/collective.cuh>

#include <iostream>

namespace lw = lanewise;

namespace {

// One block for each row, of any size.
__global__ void normalise_rows(float* rows) {
  float& item = rows[blockIdx.x * blockDim.x + threadIdx.x];
  item /= lw::block_reduce(item);
}

}  // namespace

int main() try {
  const device_array<float> x(std::vector<float>(222, 1));
  const device_array<float> y(std::vector<float>(222, 3));
  const device_array<float> largest(std::vector<float>(1));
  const lw::gpu on;

  lw::transform(on, x, y, y, [] __device__(float a, float b) { return 2 * a + b; });
  normalise_rows<<<2, 111>>>(y.data());
  lw::reduce(on, y, largest, 0.0F, [] __device__(float a, float b) { return fmaxf(a, b); });

  std::cout.precision(1);
  std::cout << std::vector<float>(largest)[0] << '\n';
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
