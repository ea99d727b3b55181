// Programs that `lanewise compare` can judge only in part, or only when told how.
// Its page must show this as text: </pre><script>alert(1)</script>
#include "../../sim/programs/cases.cuh"

#include <unistd.h>

#include <cstdlib>

constexpr int threads = 64;

__global__ void add_one(const int* in, int* out) { out[threadIdx.x] = in[threadIdx.x] + 1; }
__global__ void take_minus_one(const int* in, int* out) { out[threadIdx.x] = in[threadIdx.x] - -1; }
__global__ void negate(const int* in, int* out) { out[threadIdx.x] = -in[threadIdx.x]; }
__global__ void clear(float* items) { items[threadIdx.x] = 0; }

__global__ void trips(const int* in, int* out) {
  if (in[threadIdx.x] == 0) __trap();
  out[threadIdx.x] = 1;
}

// Its output is right all the same.
__global__ void one_racily(const int* in, int* out) {
  __shared__ volatile int last;
  last = static_cast<int>(threadIdx.x);
  out[threadIdx.x] = in[threadIdx.x] + (last >= 0 ? 1 : 0);
}

__global__ void spins(const int* in, int* out) {
  while (*static_cast<const volatile int*>(in) == 0) {
  }
  out[threadIdx.x] = 1;
}

int main(int /*count*/, char** arguments) {
  const std::string what = arguments[1];
  if (what == "idle") return 0;
  const std::size_t items = what == "large" ? 1 << 20 : threads;
  if (what == "close") {
    for (int descriptor = 3; descriptor < 256; ++descriptor) close(descriptor);
  }
  const int* in = ints(items);
  int* out = ints(items);
  add_one<<<1, threads>>>(in, out);
  if (what == "alone") return 0;
  if (what == "pipeline") {
    negate<<<1, threads>>>(out, ints(items));
    clear<<<1, threads>>>(reinterpret_cast<float*>(ints(items)));
    return 0;
  }
  take_minus_one<<<1, threads>>>(in, out);
  if (what == "close") one_racily<<<1, threads>>>(in, out);
  if (what == "trap") trips<<<1, threads>>>(in, out);
  if (what == "spin") spins<<<1, threads>>>(in, out);
  cudaDeviceSynchronize();
  if (what == "crash") std::abort();
  if (what == "exit") _exit(3);
  if (what == "sleep") pause();
}
