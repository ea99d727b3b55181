// The device's limits, where it puts shared arrays, and how a barrier counts. limits.txt is an
// H100's.
#include "../programs/cases.cuh"
#include "answers.cuh"

extern __shared__ volatile char dynamic[];

namespace {

__global__ void plain() {}

__global__ void allocate(int* got, std::size_t bytes) {
  void* block = malloc(bytes);
  *got = block != nullptr ? 1 : 0;
  free(block);
}

// It takes all the registers that it may have.
template <int Registers>
__global__ void __maxnreg__(Registers) hungry(float* items, int rounds) {
  float held[Registers];
#pragma unroll
  for (int i = 0; i < Registers; ++i) held[i] = rounds != 0 ? items[i] : 0;
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < Registers; ++i)
      held[i] = held[i] * held[(i + 1) % Registers] + items[round];
  }
#pragma unroll
  for (int i = 0; i < Registers; ++i) {
    if (rounds != 0) items[i] = held[i];
  }
}

__device__ int offset_of(const volatile void* shared) {
  return static_cast<int>(__cvta_generic_to_shared(const_cast<const void*>(shared)) % 1024);
}

__global__ void mixed_arrays(int* offsets) {
  __shared__ volatile char letters[3];
  __shared__ volatile double wide[2];
  __shared__ volatile short narrow[5];
  __shared__ volatile int words[3];
  wide[0] = words[0] = narrow[0] = letters[0] = dynamic[0] = 1;
  offsets[0] = offset_of(letters);
  offsets[1] = offset_of(wide);
  offsets[2] = offset_of(narrow);
  offsets[3] = offset_of(words);
  offsets[4] = offset_of(dynamic);
}

__global__ void alike_arrays(int* offsets) {
  __shared__ volatile int single;
  __shared__ volatile int longest[9];
  __shared__ volatile int pair[2];
  __shared__ __align__(64) volatile int aligned[2];
  aligned[0] = pair[0] = longest[0] = single = dynamic[0] = 1;
  offsets[0] = offset_of(&single);
  offsets[1] = offset_of(longest);
  offsets[2] = offset_of(pair);
  offsets[3] = offset_of(aligned);
  offsets[4] = offset_of(dynamic);
}

void show_layout(const char* name, void (*kernel)(int*)) {
  int* offsets = ints(5);
  kernel<<<1, 1, 16>>>(offsets);
  cudaFuncAttributes attributes{};
  cudaFuncGetAttributes(&attributes, kernel);
  std::printf("%s: %zu static bytes, at", name, attributes.sharedSizeBytes);
  for (const int offset : fetched(offsets, 5)) std::printf(" %d", offset);
  std::printf("\n");
}

// Warp 0 waits at a barrier for `threads`, and warp 2 exits. Warp 1 never waits: it arrives until
// the barrier opens, so the kernel always ends.
__global__ void open_barrier(int* arrivals, int threads) {
  __shared__ volatile bool open;
  open = false;
  __syncthreads();
  const unsigned warp = threadIdx.x / 32;
  if (warp == 0) {
    asm volatile("bar.sync 1, %0;" ::"r"(threads) : "memory");
    open = true;
  }
  for (int made = 0; warp == 1; ++made) {
    for (int turn = 0; turn < 100 && !open; ++turn) __nanosleep(100'000);
    *arrivals = made;
    if (__any_sync(0xffffffff, open)) return;
    if (made == 3) __trap();
    asm volatile("bar.arrive 1, %0;" ::"r"(threads) : "memory");
  }
}

int arrivals_to_open(int threads) {
  int* arrivals = ints(1);
  open_barrier<<<1, 96>>>(arrivals, threads);
  return fetched(arrivals, 1)[0];
}

// The library keeps scratch by a stream's id, and a reset frees that scratch.
bool reset_changes_id_of(cudaStream_t stream) {
  unsigned long long before = 0;
  unsigned long long after = 0;
  cudaStreamGetId(stream, &before);
  cudaDeviceReset();
  cudaStreamGetId(stream, &after);
  return before != after;
}

std::size_t limit(cudaLimit which) {
  std::size_t value = 0;
  cudaDeviceGetLimit(&value, which);
  return value;
}

int attribute(cudaDeviceAttr which) {
  int value = 0;
  cudaDeviceGetAttribute(&value, which, 0);
  return value;
}

template <class Kernel>
int resident_blocks(Kernel kernel, int threads, std::size_t shared_bytes = 0) {
  int blocks = 0;
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, shared_bytes);
  return blocks;
}

int heap_gives(std::size_t bytes) {
  int* got = ints(1);
  allocate<<<1, 1>>>(got, bytes);
  return fetched(got, 1)[0];
}

void attributes() {
  SHOW_NUMBER(attribute(cudaDevAttrMultiProcessorCount));
  SHOW_NUMBER(attribute(cudaDevAttrMaxThreadsPerMultiProcessor));
  SHOW_NUMBER(attribute(cudaDevAttrMaxBlocksPerMultiprocessor));
  SHOW_NUMBER(attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin));
  SHOW_NUMBER(attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor));
  SHOW_NUMBER(attribute(cudaDevAttrReservedSharedMemoryPerBlock));
  SHOW_NUMBER(attribute(cudaDevAttrL2CacheSize));
  SHOW_NUMBER(attribute(cudaDevAttrMemoryPoolsSupported));
  SHOW_NUMBER(attribute(cudaDevAttrCanUseHostPointerForRegisteredMem));
}

void occupancy() {
  SHOW_NUMBER(resident_blocks(plain, 1));
  SHOW_NUMBER(resident_blocks(plain, 97));
  SHOW_NUMBER(resident_blocks(plain, 1024));
  SHOW_NUMBER(resident_blocks(plain, 1025));
  SHOW_NUMBER(resident_blocks(plain, 32, 6272));
  SHOW_NUMBER(resident_blocks(plain, 32, 6273));
  SHOW_NUMBER(resident_blocks(plain, 32, 22323));
  SHOW_NUMBER(resident_blocks(plain, 32, 49152));
  SHOW_NUMBER(resident_blocks(plain, 32, 49153));
}

void registers() {
  cudaFuncAttributes taken{};
  SHOW(cudaFuncGetAttributes(&taken, hungry<72>));
  SHOW_NUMBER(taken.numRegs);
  SHOW_NUMBER(taken.maxThreadsPerBlock);
  SHOW_NUMBER(resident_blocks(hungry<72>, 128));
  SHOW(hungry<72><<<1, 896>>>(nullptr, 0), cudaGetLastError());
  SHOW(hungry<72><<<1, 897>>>(nullptr, 0), cudaGetLastError());
}

void stack_and_heap() {
  std::size_t value = 0;
  SHOW_NUMBER(limit(cudaLimitStackSize));
  SHOW_NUMBER(limit(cudaLimitMallocHeapSize));
  SHOW_NUMBER(limit(cudaLimitPrintfFifoSize));
  SHOW_NUMBER(limit(cudaLimitDevRuntimePendingLaunchCount));
  SHOW_NUMBER(limit(cudaLimitMaxL2FetchGranularity));
  SHOW(cudaDeviceGetLimit(&value, cudaLimitDevRuntimeSyncDepth));
  SHOW(cudaDeviceSetLimit(cudaLimitStackSize, 1025));
  SHOW_NUMBER(limit(cudaLimitStackSize));
  SHOW(cudaDeviceSetLimit(cudaLimitStackSize, 1 << 20));
  SHOW(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 1000));
  SHOW_NUMBER(limit(cudaLimitMallocHeapSize));
  SHOW(cudaDeviceSetLimit(cudaLimitMallocHeapSize, (8 << 20) + 1));
  SHOW_NUMBER(limit(cudaLimitMallocHeapSize));
  SHOW(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 8 << 20));
  SHOW_NUMBER(heap_gives(0));
  SHOW_NUMBER(heap_gives(4 << 20));
  SHOW_NUMBER(heap_gives(7 << 20));
  SHOW_NUMBER(heap_gives(8 << 20));
  SHOW_NUMBER(heap_gives(9 << 20));
  SHOW(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 16 << 20));
  SHOW(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 8 << 20));
}

}  // namespace

int main() {
  attributes();
  stack_and_heap();
  occupancy();
  registers();
  show_layout("mixed_arrays", mixed_arrays);
  show_layout("alike_arrays", alike_arrays);
  SHOW_NUMBER(arrivals_to_open(64));
  SHOW_NUMBER(arrivals_to_open(96));
  SHOW_NUMBER(reset_changes_id_of(cudaStreamLegacy));
  SHOW_NUMBER(reset_changes_id_of(cudaStreamPerThread));
}
