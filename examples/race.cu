// Reverses 64 numbers through shared memory, but lacks a barrier. Try: lanewise check race.cu
__global__ void reverse(int* items) {
  __shared__ int staged[64];
  staged[threadIdx.x] = items[threadIdx.x];
  items[threadIdx.x] = staged[63 - threadIdx.x];
}

int main() {
  int* items = nullptr;
  cudaMalloc(&items, 64 * sizeof(int));
  cudaMemset(items, 0, 64 * sizeof(int));
  reverse<<<1, 64>>>(items);
  return cudaFree(items);
}
