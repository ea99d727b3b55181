// Which calls wait for the work that came before them. waits.txt is an H100's.
#include "../programs/work.cuh"
#include "answers.cuh"

namespace {

__device__ int symbol[count];

// About 30 ms on a GPU, which is far longer than any of these calls takes.
__global__ void dawdle() {
  for (int turn = 0; turn < 60; ++turn) __nanosleep(500'000);
}

void show_wait(const char* text, cudaStream_t busy, const std::function<cudaError_t()>& call) {
  cudaEvent_t done = new_event();
  cudaDeviceSynchronize();
  dawdle<<<1, 1, 0, busy>>>();
  cudaEventRecord(done, busy);
  const cudaError_t status = call();
  const bool waited = cudaEventQuery(done) == cudaSuccess;
  std::printf("%s: %s, %s\n", text, answer(status).c_str(), waited ? "waits" : "does not wait");
  cudaDeviceSynchronize();
}

#define AFTER_WORK_IN(busy, ...) show_wait(#__VA_ARGS__, busy, [&] { return (__VA_ARGS__); })

void copies_and_memsets() {
  constexpr std::size_t room = std::size_t{3} * count;
  std::vector<int> pageable(room);
  std::vector<int> registered(room);
  int* pinned = nullptr;
  cudaMallocHost(&pinned, 3 * bytes);
  std::fill_n(pinned, room, 0);
  cudaHostRegister(registered.data(), 3 * bytes, 0);
  const std::map<std::string, int*> memories{{"device", ints(room)},
                                             {"pageable", pageable.data()},
                                             {"pinned", pinned},
                                             {"registered", registered.data()}};
  for (const auto& [target_name, items] : memories) {
    std::printf("-- to %s\n", target_name.c_str());
    int* to = items;
    AFTER_WORK_IN(nullptr, cudaMemset(to, 0, bytes));
    AFTER_WORK_IN(nullptr, cudaMemsetAsync(to, 0, bytes));
    for (const auto& [source_name, source_items] : memories) {
      std::printf("-- to %s, from %s\n", target_name.c_str(), source_name.c_str());
      const int* from = source_items + count;
      AFTER_WORK_IN(nullptr, cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
      AFTER_WORK_IN(nullptr, cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault));
      AFTER_WORK_IN(nullptr, cudaMemcpy2D(to, 32, from, 32, 16, 4, cudaMemcpyDefault));
      AFTER_WORK_IN(nullptr, cudaMemcpy2DAsync(to, 32, from, 32, 16, 4, cudaMemcpyDefault));
    }
  }
  std::printf("-- symbols\n");
  cudaMemcpyToSymbol(symbol, pinned, bytes);
  AFTER_WORK_IN(nullptr, cudaMemcpyToSymbol(symbol, pageable.data(), bytes));
  AFTER_WORK_IN(nullptr, cudaMemcpyToSymbolAsync(symbol, pageable.data(), bytes));
  AFTER_WORK_IN(nullptr, cudaMemcpyFromSymbol(pageable.data(), symbol, bytes));
  AFTER_WORK_IN(nullptr, cudaMemcpyFromSymbolAsync(pinned, symbol, bytes));
  cudaHostUnregister(registered.data());
}

void calls_beside_another_stream() {
  std::printf("-- beside a non-blocking stream\n");
  cudaStream_t busy = new_stream();
  std::vector<int> pageable(count);
  int* items = nullptr;
  AFTER_WORK_IN(busy, cudaMalloc(&items, bytes));
  AFTER_WORK_IN(busy, cudaMemcpy(items, pageable.data(), bytes, cudaMemcpyDefault));
  AFTER_WORK_IN(busy, cudaMemcpy(pageable.data(), items, bytes, cudaMemcpyDefault));
  AFTER_WORK_IN(busy, cudaFree(items));
  AFTER_WORK_IN(busy, cudaFree(nullptr));
  AFTER_WORK_IN(busy, cudaMallocHost(&items, bytes));
  AFTER_WORK_IN(busy, cudaFreeHost(items));
  AFTER_WORK_IN(busy, cudaHostRegister(pageable.data(), bytes, 0));
  AFTER_WORK_IN(busy, cudaHostUnregister(pageable.data()));
  cudaMallocAsync(&items, bytes, busy);
  AFTER_WORK_IN(busy, cudaFree(items));
  cudaMalloc(&items, bytes);
  AFTER_WORK_IN(busy, cudaFreeAsync(items, busy));
  AFTER_WORK_IN(busy, cudaDeviceSetLimit(cudaLimitStackSize, 2048));
  AFTER_WORK_IN(busy, cudaStreamDestroy(busy));
}

}  // namespace

int main() {
  dawdle<<<1, 1>>>();
  copies_and_memsets();
  calls_beside_another_stream();
}
