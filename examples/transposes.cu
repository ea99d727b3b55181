// Three transposes, for `lanewise compare examples/transposes.cu`. The program needs no timers and
// no checks of its own.
#include <numeric>
#include <vector>

constexpr unsigned side = 4096;
constexpr unsigned tile = 32;
constexpr unsigned rows_at_once = 8;

__global__ void naive(const int* in, int* out) {
  const unsigned column = blockIdx.x * tile + threadIdx.x;
  for (unsigned step = threadIdx.y; step < tile; step += rows_at_once) {
    const unsigned row = blockIdx.y * tile + step;
    out[column * side + row] = in[row * side + column];
  }
}

template <unsigned Padding>
__global__ void tiled(const int* in, int* out) {
  __shared__ int staged[tile][tile + Padding];
  in += blockIdx.y * tile * side + blockIdx.x * tile;
  out += blockIdx.x * tile * side + blockIdx.y * tile;
  for (unsigned row = threadIdx.y; row < tile; row += rows_at_once)
    staged[row][threadIdx.x] = in[row * side + threadIdx.x];
  __syncthreads();
  for (unsigned row = threadIdx.y; row < tile; row += rows_at_once)
    out[row * side + threadIdx.x] = staged[threadIdx.x][row];
}

int main() {
  std::vector<int> items(std::size_t{side} * side);
  std::iota(items.begin(), items.end(), 0);
  const std::size_t bytes = items.size() * sizeof(int);
  int* in = nullptr;
  int* out = nullptr;
  cudaMalloc(&in, bytes);
  cudaMalloc(&out, bytes);
  cudaMemcpy(in, items.data(), bytes, cudaMemcpyHostToDevice);

  const dim3 grid(side / tile, side / tile);
  const dim3 block(tile, rows_at_once);
  naive<<<grid, block>>>(in, out);
  tiled<0><<<grid, block>>>(in, out);
  tiled<1><<<grid, block>>>(in, out);
  return cudaDeviceSynchronize() == cudaSuccess ? 0 : 1;
}
