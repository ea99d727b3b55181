// Right at this size, but the shared array holds only 1,024 items. `--vary count` finds that.
#include <cstdio>
#include <numeric>
#include <vector>

__global__ void reverse(int* items, int count) {
  __shared__ int staged[1024];
  const int first = static_cast<int>(threadIdx.x);
  for (int i = first; i < count; i += 256) staged[i] = items[i];
  __syncthreads();
  for (int i = first; i < count; i += 256) items[i] = staged[count - 1 - i];
}

int main() {
  const int count = 1000;
  std::vector<int> items(count);
  std::iota(items.begin(), items.end(), 0);
  const std::size_t bytes = items.size() * sizeof(int);

  int* on_device = nullptr;
  cudaMalloc(&on_device, bytes);
  cudaMemcpy(on_device, items.data(), bytes, cudaMemcpyHostToDevice);
  reverse<<<1, 256>>>(on_device, count);
  cudaMemcpy(items.data(), on_device, bytes, cudaMemcpyDeviceToHost);
  cudaFree(on_device);
  std::printf("The first item is now %d.\n", items.front());
}
