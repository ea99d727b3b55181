// Three kernels that stand for most of what the simulator's executor meets. The argument names one.
#include <string>

__global__ void add(const float* a, const float* b, float* sum, int count) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < count) sum[i] = a[i] + b[i];
}

constexpr int tile = 16;

__global__ void product(const float* a, const float* b, float* c, int size) {
  __shared__ float rows[tile][tile];
  __shared__ float columns[tile][tile];
  const unsigned row = blockIdx.y * tile + threadIdx.y;
  const unsigned column = blockIdx.x * tile + threadIdx.x;
  float sum = 0;
  for (int start = 0; start < size; start += tile) {
    rows[threadIdx.y][threadIdx.x] = a[row * size + start + threadIdx.x];
    columns[threadIdx.y][threadIdx.x] = b[(start + threadIdx.y) * size + column];
    __syncthreads();
    for (int k = 0; k < tile; ++k) sum += rows[threadIdx.y][k] * columns[k][threadIdx.x];
    __syncthreads();
  }
  c[row * size + column] = sum;
}

constexpr int bins = 256;

__global__ void histogram(const unsigned* items, unsigned* totals, unsigned count) {
  __shared__ unsigned own[bins];
  own[threadIdx.x] = 0;
  __syncthreads();
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
    atomicAdd(&own[(items[i] + i) * 2654435761U >> 24], 1);
  __syncthreads();
  atomicAdd(&totals[threadIdx.x], own[threadIdx.x]);
}

template <class T>
T* zeros(std::size_t count) {
  T* items = nullptr;
  cudaMalloc(&items, count * sizeof(T));
  cudaMemset(items, 0, count * sizeof(T));
  return items;
}

int main(int /*count*/, char** arguments) {
  const std::string name = arguments[1];
  constexpr int count = 1 << 23;
  constexpr int size = 256;
  constexpr std::size_t cells = std::size_t{size} * size;
  if (name == "add")
    add<<<count / 256, 256>>>(zeros<float>(count), zeros<float>(count), zeros<float>(count), count);
  if (name == "product") {
    product<<<dim3(size / tile, size / tile), dim3(tile, tile)>>>(
        zeros<float>(cells), zeros<float>(cells), zeros<float>(cells), size);
  }
  if (name == "histogram")
    histogram<<<1024, bins>>>(zeros<unsigned>(count), zeros<unsigned>(bins), count);
  return cudaDeviceSynchronize();
}
