// The simulator's memory benchmark: two threads read each item and then one writes it, so the race
// checker keeps three records for each. Its arguments are `words` or `bytes`, and a size in MiB.
#include <string>

constexpr unsigned threads = 256;

template <class T>
__global__ void smooth(T* items) {
  T* tile = items + std::size_t{blockIdx.x} * threads;
  const auto mean = static_cast<T>((tile[threadIdx.x] + tile[threadIdx.x ^ 1]) / 2);
  __syncthreads();
  tile[threadIdx.x] = mean;
}

template <class T>
cudaError_t run(std::size_t bytes) {
  T* items = nullptr;
  cudaMalloc(&items, bytes);
  cudaMemset(items, 1, bytes);
  smooth<<<bytes / sizeof(T) / threads, threads>>>(items);
  return cudaDeviceSynchronize();
}

int main(int /*count*/, char** arguments) {
  const std::size_t bytes = std::strtoull(arguments[2], nullptr, 10) << 20;
  return std::string(arguments[1]) == "bytes" ? run<char>(bytes) : run<int>(bytes);
}
