// Makes calls while a stream is being captured. captures.txt is an H100's.
//
// Each line has the call's answer and then cudaStreamEndCapture's, in each of three settings: a
// non-blocking stream in global mode, the same in relaxed mode, and a blocking one in relaxed mode.
#include "../programs/work.cuh"
#include "answers.cuh"

#include <thread>

namespace {

cudaStream_t captured;
cudaStream_t other;    // non-blocking, and idle
cudaEvent_t inside;    // recorded in the capture
cudaEvent_t finished;  // recorded before it, and waited for
cudaGraphExec_t ready;
cudaGraph_t graph;
int* device;
int* pinned;
int pageable[count];
cudaEvent_t before;  // recorded in the captured stream, just before the capture

void try_in(unsigned flags, cudaStreamCaptureMode mode, const std::function<cudaError_t()>& call) {
  captured = new_stream(flags);
  other = new_stream();
  inside = new_event();
  device = ready_ints();
  pinned = pinned_ints();
  before = new_event();
  cudaEventRecord(before, captured);
  cudaStreamBeginCapture(captured, mode);
  set_all<<<1, count, 0, captured>>>(device, 1);
  cudaEventRecord(inside, captured);
  std::printf(" | %s", answer(call()).c_str());
  cudaGraph_t made = nullptr;
  std::printf(", %s", answer(cudaStreamEndCapture(captured, &made)).c_str());
  cudaStreamCaptureStatus status{};
  (void)cudaStreamIsCapturing(other, &status);
  if (status != cudaStreamCaptureStatusNone) (void)cudaStreamEndCapture(other, &made);
  (void)cudaDeviceSynchronize();
  (void)cudaGetLastError();
}

void try_in_each_setting(const char* text, const std::function<cudaError_t()>& call) {
  std::printf("%s", text);
  try_in(cudaStreamNonBlocking, cudaStreamCaptureModeGlobal, call);
  try_in(cudaStreamNonBlocking, cudaStreamCaptureModeRelaxed, call);
  try_in(cudaStreamDefault, cudaStreamCaptureModeRelaxed, call);
  std::printf("\n");
}

#define TRY(...) try_in_each_setting(#__VA_ARGS__, [&] { return (__VA_ARGS__); })
#define ON_A_THREAD(...) on_a_thread([&] { return (__VA_ARGS__); })

cudaError_t on_a_thread(const std::function<cudaError_t()>& call) {
  cudaError_t status{};
  std::thread([&] { status = call(); }).join();
  return status;
}

cudaError_t launch(cudaStream_t stream, unsigned threads = count) {
  set_all<<<1, threads, 0, stream>>>(device, 2);
  return cudaGetLastError();
}

cudaError_t set_mode(cudaStreamCaptureMode mode) {
  return cudaThreadExchangeStreamCaptureMode(&mode);
}

cudaError_t spoil() { return cudaStreamQuery(captured); }
cudaError_t fork_other() { return cudaStreamWaitEvent(other, inside); }
cudaError_t begin(cudaStream_t stream) {
  return cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed);
}

void waits() {
  float time = 0;
  TRY(cudaDeviceSynchronize());
  TRY(cudaStreamSynchronize(captured));
  TRY(cudaStreamSynchronize(other));
  TRY(cudaStreamSynchronize(nullptr));
  TRY(cudaStreamQuery(captured));
  TRY(cudaStreamQuery(other));
  TRY(cudaStreamQuery(nullptr));
  TRY(cudaEventSynchronize(inside));
  TRY(cudaEventSynchronize(finished));
  TRY(cudaEventQuery(inside));
  TRY(cudaEventQuery(finished));
  TRY(cudaEventElapsedTime(&time, finished, inside));
  TRY(cudaEventElapsedTime(&time, finished, finished));
}

void memory() {
  int* made = nullptr;
  std::size_t size = 0;
  cudaPointerAttributes attributes{};
  TRY(cudaMalloc(&made, bytes));
  TRY(cudaMalloc(&made, 0));
  TRY(cudaMallocHost(&made, bytes));
  TRY(cudaFree(device));
  TRY(cudaFree(nullptr));
  TRY(cudaFreeHost(pinned));
  TRY(cudaHostRegister(new int[count], bytes, 0));
  cudaHostRegister(pageable, bytes, 0);
  TRY(cudaHostUnregister(pageable));
  TRY(cudaMallocAsync(&made, bytes, captured));
  TRY(cudaMallocAsync(&made, bytes, other));
  TRY(cudaFreeAsync(device, captured));
  TRY(cudaFreeAsync(device, other));
  TRY(cudaMallocAsync(&made, bytes, captured), cudaFreeAsync(made, captured));
  TRY(cudaMallocAsync(&made, bytes, captured), cudaFreeAsync(made, captured),
      cudaFreeAsync(made, captured));
  TRY(cudaMemGetInfo(&size, &size));
  TRY(cudaPointerGetAttributes(&attributes, device));
}

void work() {
  const auto nothing = [](void*) {};
  const auto callback = [](cudaStream_t, cudaError_t, void*) {};
  TRY(cudaMemcpy(device, pageable, bytes, cudaMemcpyDefault));
  TRY(cudaMemcpy(pageable, device, bytes, cudaMemcpyDefault));
  TRY(cudaMemcpy(pinned, device, bytes, cudaMemcpyDefault));
  TRY(cudaMemset(device, 0, bytes));
  TRY(cudaMemcpyAsync(device, pageable, bytes, cudaMemcpyDefault, captured));
  TRY(cudaMemcpyAsync(pageable, device, bytes, cudaMemcpyDefault, captured));
  TRY(cudaMemcpyAsync(pageable, pinned, bytes, cudaMemcpyDefault, captured));
  TRY(cudaMemcpyAsync(pageable, device, bytes, cudaMemcpyDefault, other));
  TRY(launch(nullptr));
  TRY(launch(other));
  TRY(launch(captured, 1025));
  TRY(launch(other, 1025));
  TRY(cudaLaunchHostFunc(captured, nothing, nullptr));
  TRY(cudaStreamAddCallback(captured, callback, nullptr, 0));
  TRY(cudaGraphLaunch(ready, other));
  TRY(cudaGraphLaunch(ready, captured));
  TRY(cudaGraphUpload(ready, captured));
  TRY(cudaGraphInstantiate(&ready, graph));
}

void queries() {
  unsigned long long id = 0;
  unsigned flags = 0;
  int number = 0;
  cudaStreamCaptureStatus status{};
  TRY(cudaStreamGetId(captured, &id));
  TRY(cudaStreamGetId(other, &id));
  TRY(cudaStreamGetId(nullptr, &id));
  TRY(cudaStreamGetFlags(captured, &flags));
  TRY(cudaStreamGetPriority(captured, &number));
  TRY(cudaStreamGetDevice(captured, &number));
  TRY(cudaStreamIsCapturing(nullptr, &status));
  TRY(cudaDeviceSetLimit(cudaLimitStackSize, 1024));
}

void forks_and_joins() {
  cudaGraph_t made = nullptr;
  TRY(begin(captured));
  TRY(begin(nullptr));
  TRY(cudaStreamEndCapture(other, &made));
  TRY(fork_other());
  TRY(fork_other(), launch(other));
  TRY(fork_other(), begin(other));
  TRY(fork_other(), cudaStreamEndCapture(other, &made));
  TRY(fork_other(), cudaStreamSynchronize(other));
  TRY(begin(other), fork_other());
  TRY(cudaStreamWaitEvent(nullptr, inside));
  TRY(cudaStreamWaitEvent(captured, finished));
  TRY(cudaStreamWaitEvent(captured, before));
  TRY(fork_other(), cudaStreamWaitEvent(other, before));
  TRY(cudaStreamWaitEvent(captured, finished, cudaEventWaitExternal));
  TRY(cudaStreamWaitEvent(other, finished, cudaEventWaitExternal));
  TRY(cudaStreamWaitEvent(captured, inside, cudaEventWaitExternal));
  TRY(cudaStreamWaitEvent(captured, new_event()));
  TRY(cudaEventRecord(inside, other), cudaStreamWaitEvent(captured, inside));
  TRY(cudaEventRecordWithFlags(inside, other, cudaEventRecordExternal));
  TRY(cudaEventRecordWithFlags(inside, captured, cudaEventRecordExternal), fork_other());
  TRY(cudaEventRecord(inside, nullptr));
  TRY(cudaEventDestroy(inside));
}

void after_an_error() {
  TRY(spoil(), launch(captured));
  TRY(spoil(), launch(other));
  TRY(spoil(), launch(nullptr));
  TRY(spoil(), cudaEventRecord(inside, captured));
  TRY(spoil(), fork_other());
  TRY(spoil(), cudaStreamSynchronize(captured));
  TRY(spoil(), cudaDeviceSynchronize());
  TRY(spoil(), cudaMalloc(&device, bytes));
}

void other_threads() {
  cudaGraph_t made = nullptr;
  TRY(ON_A_THREAD(cudaMalloc(&device, bytes)));
  TRY(ON_A_THREAD(set_mode(cudaStreamCaptureModeThreadLocal), cudaMalloc(&device, bytes)));
  TRY(ON_A_THREAD(set_mode(cudaStreamCaptureModeRelaxed), cudaDeviceSynchronize()));
  TRY(ON_A_THREAD(launch(captured)));
  TRY(ON_A_THREAD(cudaStreamEndCapture(captured, &made)));
}

void after_the_capture() {
  float time = 0;
  TRY(cudaSuccess);
  SHOW(cudaEventQuery(inside));
  SHOW(cudaEventSynchronize(inside));
  SHOW(cudaEventElapsedTime(&time, finished, inside));
  SHOW(cudaStreamWaitEvent(other, inside));
  TRY(cudaSuccess);
  cudaEvent_t earlier = inside;
  TRY(cudaStreamWaitEvent(captured, earlier));
}

}  // namespace

int main() {
  finished = new_event();
  set_all<<<1, count>>>(ready_ints(), 0);
  cudaEventRecord(finished);
  cudaGraphNode_t node = nullptr;
  cudaGraphCreate(&graph, 0);
  cudaGraphAddEmptyNode(&node, graph, nullptr, 0);
  cudaGraphInstantiate(&ready, graph);
  waits();
  memory();
  work();
  queries();
  forks_and_joins();
  after_an_error();
  after_the_capture();
  other_threads();
}
