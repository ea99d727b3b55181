// For command.py. Its argument is `sound`, or names a fault: `wrong` or `freed`.
#include <cstring>

#ifndef ITEMS
#define ITEMS 1
#endif

__global__ void twice(const int* in, int* out) { out[threadIdx.x] = 2 * in[threadIdx.x]; }
__global__ void twice_fast(const int* in, int* out) { out[threadIdx.x] = in[threadIdx.x] << 1; }
__global__ void twice_wrong(const int* in, int* out) { out[threadIdx.x] = in[threadIdx.x]; }

int main(int /*count*/, char** arguments) {
  int* in = nullptr;
  int* out = nullptr;
  cudaMalloc(&in, ITEMS * sizeof(int));
  cudaMalloc(&out, ITEMS * sizeof(int));
  cudaMemset(in, 1, ITEMS * sizeof(int));
  twice<<<1, ITEMS>>>(in, out);
  twice_fast<<<1, ITEMS>>>(in, out);
  if (std::strcmp(arguments[1], "wrong") == 0) twice_wrong<<<1, ITEMS>>>(in, out);
  cudaFree(in);
  if (std::strcmp(arguments[1], "freed") == 0) twice<<<1, ITEMS>>>(in, out);
  cudaDeviceSynchronize();
}
