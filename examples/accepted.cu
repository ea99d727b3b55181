// A read past the end that its author accepts. Try: lanewise check accepted.cu
__global__ void shift_down(const int* in, int* out, unsigned count) {
  const unsigned i = threadIdx.x;
  // lanewise: accept out-of-bounds: the last thread drops this value
  const int next = in[i + 1];
  out[i] = i + 1 < count ? next : 0;
}

int main() {
  constexpr unsigned count = 64;
  int* in = nullptr;
  int* out = nullptr;
  cudaMalloc(&in, count * sizeof(int));
  cudaMalloc(&out, count * sizeof(int));
  cudaMemset(in, 0, count * sizeof(int));
  shift_down<<<1, count>>>(in, out, count);
  return cudaDeviceSynchronize();
}
