// Streams, events, stream-ordered memory and programmatic dependent launch.
#include "work.cuh"

void two_streams(bool faulty) {
  int* items = ready_ints();
  cudaStream_t first = new_stream();
  cudaStream_t second = new_stream();
  set_all<<<1, count, 0, first>>>(items, 1);  // two_streams: race
  if (!faulty) make_wait(second, first);
  add_one<<<1, count, 0, second>>>(items);  // two_streams: race
}

void legacy(bool faulty) {
  int* items = ready_ints();
  cudaStream_t stream = new_stream(faulty ? cudaStreamNonBlocking : cudaStreamDefault);
  add_one<<<1, count, 0, stream>>>(items);  // legacy: race
  cudaStreamDestroy(stream);
  add_one<<<1, count>>>(items);  // legacy: race
}

void per_thread(bool faulty) {
  int* items = ready_ints();
  add_one<<<1, count, 0, cudaStreamPerThread>>>(items);  // per_thread: race
  add_one<<<1, count, 0, faulty ? new_stream(cudaStreamDefault) : cudaStreamLegacy>>>(items);
}

// A wait takes the event as it is at the call.
void late_record(bool faulty) {
  int* items = ready_ints();
  cudaStream_t first = new_stream();
  cudaStream_t second = new_stream();
  cudaEvent_t done = new_event();
  add_one<<<1, count, 0, first>>>(items);  // late_record: race
  if (faulty) cudaStreamWaitEvent(second, done);
  cudaEventRecord(done, first);
  if (!faulty) cudaStreamWaitEvent(second, done);
  add_one<<<1, count, 0, second>>>(items);
}

// Each of many readers must be waited for, and not only the last.
void first_reader(bool faulty) {
  int* items = ready_ints();
  const std::vector outputs{ready_ints(), ready_ints(), ready_ints(), ready_ints()};
  for (int* output : outputs) {
    cudaStream_t reader = new_stream();
    copy_all<<<1, count, 0, reader>>>(items, output);  // first_reader: race
    if (!faulty || output != outputs.front()) make_wait(nullptr, reader);
  }
  cudaMemset(items, 1, bytes);  // first_reader: race
}

void query(bool faulty) {
  int* items = ready_ints();
  cudaStream_t stream = new_stream();
  add_one<<<1, count, 0, stream>>>(items);  // query: race
  for (int tries = 0; cudaStreamQuery(stream) == cudaErrorNotReady && (!faulty || tries < 3);
       ++tries) {
  }
  expect(fetched(items, count)[0] == 1);
}

void elapsed(bool faulty) {
  cudaEvent_t start = new_event();
  cudaEvent_t stop = new_event();
  cudaEventRecord(start);
  add_one<<<1, count>>>(ready_ints());
  cudaEventRecord(stop);
  if (!faulty) cudaEventSynchronize(stop);
  float time = 0;
  cudaEventElapsedTime(&time, start, stop);  // elapsed: api-error
}

void upload(bool faulty) {
  int* items = ready_ints();
  const std::vector pageable(count, 1);
  const int* source = faulty ? pageable.data() : pinned_ints();
  cudaMemcpy(items, source, bytes, cudaMemcpyDefault);  // upload: race
  add_one<<<1, count, 0, new_stream()>>>(items);
}

void memset_is_asynchronous(bool faulty) {
  int* items = ready_ints();
  cudaMemset(items, 0, bytes);  // memset: race
  add_one<<<1, count, 0, new_stream(faulty ? cudaStreamNonBlocking : cudaStreamDefault)>>>(items);
}

// Two streams clear alternate columns of one table.
void columns(bool faulty) {
  int* items = ready_ints();
  cudaMemset2DAsync(items, 16, 0, faulty ? 9 : 8, 16, new_stream());  // columns: race
  cudaMemset2DAsync(items + 2, 16, 0, 8, 16, new_stream());           // columns: race
  add_one<<<1, count>>>(ints(count));
}

void before_allocation(bool faulty) {
  cudaStream_t owner = new_stream();
  cudaStream_t user = new_stream();
  int* items = nullptr;
  cudaMallocAsync(&items, bytes, owner);  // allocation: race
  if (!faulty) make_wait(user, owner);
  set_all<<<1, count, 0, user>>>(items, 1);  // allocation: race
}

void beside_free(bool faulty) {
  cudaStream_t owner = new_stream();
  cudaStream_t user = new_stream();
  int* items = nullptr;
  cudaMallocAsync(&items, bytes, owner);
  make_wait(user, owner);
  if (faulty) cudaFreeAsync(items, owner);   // beside_free: race
  set_all<<<1, count, 0, user>>>(items, 1);  // beside_free: race
}

void after_free(bool faulty) {
  int* items = nullptr;
  cudaMallocAsync(&items, bytes, nullptr);
  if (faulty) cudaFreeAsync(items, nullptr);
  cudaMemsetAsync(items, 0, bytes);  // after_free: use-after-free
  add_one<<<1, count>>>(ints(count));
}

void plain_free_of_pool(bool faulty) {
  int* items = nullptr;
  faulty ? cudaMallocAsync(&items, bytes, nullptr) : cudaMalloc(&items, bytes);
  set_all<<<1, count>>>(items, 1);
  cudaFree(items);  // plain_free: race
}

__global__ void dependent(int* items, bool waits) {
  if (waits) cudaGridDependencySynchronize();
  ++items[threadIdx.x];  // dependent: race
}

void dependent_launch(bool faulty) {
  int* items = ready_ints();
  cudaLaunchAttribute early{.id = cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{1, count, 0, new_stream(), &early, 1};
  set_all<<<1, count, 0, config.stream>>>(items, 1);
  cudaLaunchKernelEx(&config, dependent, items, true);
  cudaLaunchKernelEx(&config, dependent, items, !faulty);
}

__device__ int generation = 1;
__global__ void next_generation(int* out) { *out = generation++; }

void reset(bool faulty) {
  int* pooled = nullptr;
  cudaMallocAsync(&pooled, bytes, nullptr);
  cudaEvent_t old = new_event();
  next_generation<<<1, 1>>>(pooled);
  cudaDeviceReset();
  next_generation<<<1, 1>>>(pooled + 1);
  expect(fetched(pooled, 2) == std::vector{1, 1});
  cudaEventRecord(faulty ? old : new_event());  // reset: api-error
}

#if CUDART_VERSION >= 13000
#define TO_THE_DEVICE {cudaMemLocationTypeDevice, 0}, 0
#else
#define TO_THE_DEVICE 0
#endif

void prefetch(bool faulty) {
  int* items = nullptr;
  faulty ? cudaMalloc(&items, bytes) : cudaMallocManaged(&items, bytes);
  cudaMemPrefetchAsync(items, bytes, TO_THE_DEVICE);  // prefetch: api-error
  set_all<<<1, count>>>(items, 1);
}

void leak(bool faulty) {
  for (int frame = 0; frame < 8; ++frame) {
    int* items = nullptr;
    cudaMalloc(&items, bytes);  // leak: note
    set_all<<<1, count>>>(items, frame);
    if (!faulty) cudaFree(items);
  }
}

int main(int /*count*/, char** arguments) {
  return run_case(arguments, {{"two_streams", two_streams},
                              {"legacy", legacy},
                              {"per_thread", per_thread},
                              {"late_record", late_record},
                              {"first_reader", first_reader},
                              {"query", query},
                              {"elapsed", elapsed},
                              {"upload", upload},
                              {"memset", memset_is_asynchronous},
                              {"columns", columns},
                              {"allocation", before_allocation},
                              {"beside_free", beside_free},
                              {"after_free", after_free},
                              {"plain_free", plain_free_of_pool},
                              {"dependent", dependent_launch},
                              {"reset", reset},
                              {"prefetch", prefetch},
                              {"leak", leak}});
}
