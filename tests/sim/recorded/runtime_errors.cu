// Makes calls that the runtime may refuse, and prints its answers. runtime_errors.txt is an H100's.
#include <cstdio>

namespace {

__constant__ int table[4];

__global__ void nothing() {}
__global__ void __launch_bounds__(64) bounded() {}

void show(const char* call, cudaError_t status) {
  std::printf("%s: %s, then %s\n", call, cudaGetErrorName(status),
              cudaGetErrorName(cudaGetLastError()));
}

}  // namespace

#define SHOW(...) show(#__VA_ARGS__, (__VA_ARGS__))
#define SHOW_LAUNCH(...) show(#__VA_ARGS__, (__VA_ARGS__, cudaPeekAtLastError()))

void launches() {
  SHOW_LAUNCH(nothing<<<1, 1025>>>());
  SHOW_LAUNCH(nothing<<<0, 32>>>());
  SHOW_LAUNCH(nothing<<<1, dim3(1, 1, 65)>>>());
  SHOW_LAUNCH(nothing<<<dim3(1, 65536), 1>>>());
  SHOW_LAUNCH(bounded<<<1, 65>>>());
  SHOW_LAUNCH(nothing<<<1, 1, 49152>>>());
  SHOW_LAUNCH(nothing<<<1, 1, 49153>>>());
  SHOW(cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 232449));
  SHOW(cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 232448));
  SHOW_LAUNCH(nothing<<<1, 1, 232448>>>());
  SHOW(cudaLaunchCooperativeKernel(nothing, 265, 1024, nullptr));
  SHOW((nothing<<<1, 2048>>>(), cudaDeviceSynchronize()));
}

int main() {
  launches();
  char host[256] = {};
  char* device = nullptr;
  char* other = nullptr;
  char* pinned = nullptr;
  SHOW(cudaMalloc(&device, 100));
  SHOW(cudaMalloc(&other, 100));
  SHOW(cudaMallocHost(&pinned, 100));
  SHOW(cudaMemset(device, 0, 101));
  SHOW(cudaMemset(device, 0, 100));
  SHOW(cudaMemset(pinned, 0, 100));
  SHOW(cudaMemset(host, 0, 100));
  SHOW(cudaMemcpy(host, device, 101, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(device + 1, host, 100, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(host, device, 100, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(device, host, 100, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(device, host, 100, cudaMemcpyDeviceToDevice));
  SHOW(cudaMemcpy(other, device, 100, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(other, device, 100, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(device, host, 100, cudaMemcpyHostToHost));
  SHOW(cudaMemcpy(pinned, device, 100, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(nullptr, host, 100, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy2D(device, 8, host, 16, 16, 2, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpyToSymbol(table, host, 17));
  SHOW(cudaMemcpyToSymbol(host, host, 4));
  SHOW(cudaMemcpyToSymbol(table, host, 4, 0, cudaMemcpyDeviceToHost));
  SHOW(cudaFree(device + 8));
  SHOW(cudaFree(host));
  SHOW(cudaFree(pinned));
  SHOW(cudaFreeHost(device));
  SHOW(cudaFree(device));
  SHOW(cudaFree(device));
  SHOW(cudaMalloc(static_cast<void**>(nullptr), 4));
  SHOW(cudaMalloc(&device, 0));
  SHOW(cudaMalloc(&device, size_t{1} << 40));
  SHOW(cudaSetDevice(7));
  cudaEvent_t event = nullptr;
  float time = 0;
  SHOW(cudaEventRecord(event));
  SHOW(cudaEventCreate(&event));
  SHOW(cudaEventElapsedTime(&time, event, event));
}
