// A naive transpose that goes over its matrix again and again, its twin, and a third that goes on
// for longer. usage: verdicts ROWS_DONE EXTRA_ROWS_DONE, both multiples of 8
#include <cstddef>
#include <cstdlib>
#include <numeric>
#include <vector>

constexpr unsigned rows = 512;
constexpr unsigned columns = 2048;

enum class variant { original, twin, slowed };

template <variant>
__global__ void transpose(const int* in, int* out) {
  const unsigned column = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned row = (blockIdx.y * blockDim.y + threadIdx.y) % rows;
  out[column * rows + row] = in[row * columns + column];
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const auto rows_done = static_cast<unsigned>(std::strtoul(argv[1], nullptr, 10));
  const auto extra_rows_done = static_cast<unsigned>(std::strtoul(argv[2], nullptr, 10));
  std::vector<int> items(std::size_t{rows} * columns);
  std::iota(items.begin(), items.end(), 1);
  const std::size_t bytes = items.size() * sizeof(int);
  int* in = nullptr;
  int* out = nullptr;
  cudaMalloc(&in, bytes);
  cudaMalloc(&out, bytes);
  cudaMemcpy(in, items.data(), bytes, cudaMemcpyHostToDevice);

  const dim3 block(32, 8);
  const auto grid = [&](unsigned height) { return dim3(columns / block.x, height / block.y); };
  transpose<variant::original><<<grid(rows_done), block>>>(in, out);
  transpose<variant::twin><<<grid(rows_done), block>>>(in, out);
  transpose<variant::slowed><<<grid(rows_done + extra_rows_done), block>>>(in, out);
  return cudaDeviceSynchronize() == cudaSuccess ? 0 : 1;
}
