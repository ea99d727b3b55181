// Kernels of one signature that are, or only seem to be, variants of each other.
#include "../../sim/programs/cases.cuh"

constexpr int threads = 64;

__device__ int own() { return static_cast<int>(threadIdx.x); }

__global__ void warm_up(int* items) { items[threadIdx.x] += 0; }
__global__ void init_items(int* items) { items[threadIdx.x] = own(); }
__global__ void bump(int* items) { items[threadIdx.x] += 1; }
__global__ void bump_fast(int* items) { items[threadIdx.x] += 2; }
__global__ void clip(int* items) { items[threadIdx.x] = min(items[threadIdx.x], 9); }
__global__ void blur_rows(int* items) { items[threadIdx.x] *= 2; }
__global__ void blur_columns(int* items) { items[threadIdx.x] *= 3; }
__global__ void draw_naive(int* items) { items[threadIdx.x] = own() * 2; }
__global__ void draw_tiled(int* items) { items[threadIdx.x] = own() + own(); }

int main(int /*count*/, char** arguments) {
  const std::map<std::string, std::vector<void (*)(int*)>> programs{
      {"versions_without_reset", {init_items, bump, bump_fast}},
      {"strangers", {init_items, bump, clip}},
      {"phases", {init_items, blur_rows, blur_columns}},
      {"generators", {warm_up, draw_naive, draw_tiled}},
  };
  int* items = ints(threads);
  for (const auto kernel : programs.at(arguments[1])) kernel<<<1, threads>>>(items);
  cudaDeviceSynchronize();
}
