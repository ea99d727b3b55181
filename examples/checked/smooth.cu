#include "smooth.hpp"

#include <algorithm>
#include <memory>
#include <stdexcept>

namespace {

__global__ void smooth(const float* in, float* out, int count) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < count) out[i] = (in[i] + in[min(i + 1, count - 1)]) / 2;
}

void require(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

auto managed_floats(std::size_t count) {
  float* items = nullptr;
  require(cudaMallocManaged(&items, count * sizeof(float)));
  return std::unique_ptr<float[], decltype(&cudaFree)>(items, cudaFree);
}

}  // namespace

std::vector<float> smoothed(std::vector<float> items) {
  if (items.empty()) return items;
  const int count = static_cast<int>(items.size());
  const auto in = managed_floats(items.size());
  const auto out = managed_floats(items.size());
  std::copy_n(items.begin(), count, in.get());
  smooth<<<blocks_for(count), threads_per_block>>>(in.get(), out.get(), count);
  require(cudaGetLastError());
  require(cudaDeviceSynchronize());
  std::copy_n(out.get(), count, items.begin());
  return items;
}
