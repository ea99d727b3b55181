// The simulator's benchmark: a sum of 262,144 ints by a tree in shared memory. tree_sum.cl is its
// twin.
#include <vector>

constexpr int threads = 256;
constexpr int blocks = 1024;

__global__ void tree_sum(const int* in, int* out) {
  __shared__ int sums[threads];
  const unsigned thread = threadIdx.x;
  sums[thread] = in[blockIdx.x * threads + thread];
  for (unsigned half = threads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (thread < half) sums[thread] += sums[thread + half];
  }
  if (thread == 0) out[blockIdx.x] = sums[0];
}

int main() {
  const std::vector<int> ones(std::size_t{blocks} * threads, 1);
  std::vector<int> sums(blocks);
  int* in = nullptr;
  int* out = nullptr;
  cudaMalloc(&in, ones.size() * sizeof(int));
  cudaMalloc(&out, sums.size() * sizeof(int));
  cudaMemcpy(in, ones.data(), ones.size() * sizeof(int), cudaMemcpyHostToDevice);
  tree_sum<<<blocks, threads>>>(in, out);
  cudaMemcpy(sums.data(), out, sums.size() * sizeof(int), cudaMemcpyDeviceToHost);
  return sums == std::vector(blocks, threads) ? 0 : 1;
}
