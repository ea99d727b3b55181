// Variants that are launched through graphs, streams and threads. In each case's faulty form,
// `twice_fast` skips items. The program also checks that being recorded did not change what it
// does. It is built with a default stream for each thread, since only that can be captured.
#include "../../sim/programs/cases.cuh"

#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <thread>

constexpr int count = 100;
constexpr std::size_t bytes = count * sizeof(int);

__device__ int own() { return static_cast<int>(threadIdx.x); }

__global__ void twice(const int* in, int* out, int n) {
  if (own() < n) out[threadIdx.x] = 2 * in[threadIdx.x];
}

template <int Skipped>
__global__ void twice_fast(const int* in, int* out, int n) {
  if (own() < n - Skipped) out[threadIdx.x] = in[threadIdx.x] << 1;
}

__global__ void twice_never_run(const int* /*in*/, int* out, int /*n*/) { out[threadIdx.x] = -1; }

using kernel = void (*)(const int*, int*, int);

kernel candidate(bool faulty) { return faulty ? twice_fast<3> : twice_fast<0>; }

void expect(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "the program's check failed: %s\n", what);
  std::abort();
}

int* ramp() {
  std::vector<int> items(count);
  std::iota(items.begin(), items.end(), 1);
  int* copy = ints(count);
  cudaMemcpy(copy, items.data(), bytes, cudaMemcpyHostToDevice);
  cudaDeviceSynchronize();
  return copy;
}

int* zeros() {
  int* items = ints(count);
  cudaDeviceSynchronize();
  return items;
}

void expect_item_9(const int* out, int wanted) {
  expect(cudaDeviceSynchronize() == cudaSuccess && cudaGetLastError() == cudaSuccess, "no error");
  expect(fetched(out, count)[9] == wanted, "the output");
}

cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  return stream;
}

cudaGraph_t captured(cudaStream_t stream, const std::function<void()>& work) {
  cudaGraph_t graph = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  work();
  expect(cudaStreamEndCapture(stream, &graph) == cudaSuccess, "the capture");
  return graph;
}

cudaGraph_t new_graph() {
  cudaGraph_t graph = nullptr;
  cudaGraphCreate(&graph, 0);
  return graph;
}

cudaGraphExec_t instantiated(cudaGraph_t graph) {
  cudaGraphExec_t executable = nullptr;
  cudaGraphInstantiate(&executable, graph, 0);
  return executable;
}

void order(cudaStream_t earlier, cudaStream_t later) {
  cudaEvent_t event = nullptr;
  cudaEventCreate(&event);
  cudaEventRecord(event, earlier);
  cudaStreamWaitEvent(later, event);
}

struct kernel_call {
  kernel function;
  const int* in;
  int* out;
  int n = count;
  void* arguments[3] = {static_cast<void*>(&in), static_cast<void*>(&out), &n};
  cudaKernelNodeParams node{reinterpret_cast<void*>(function), 1, count, 0, arguments, nullptr};
};

cudaGraphNode_t add(cudaGraph_t graph, const kernel_call& call,
                    const std::vector<cudaGraphNode_t>& after = {}) {
  cudaGraphNode_t node = nullptr;
  cudaGraphAddKernelNode(&node, graph, after.data(), after.size(), &call.node);
  return node;
}

// The input arrives by a node, the variants are on two branches, and the graph is replayed.
void forked_capture(bool faulty) {
  int* staged = nullptr;
  cudaMallocHost(&staged, bytes);
  std::iota(staged, staged + count, 1);
  int* in = zeros();
  int* outs[] = {zeros(), zeros()};
  cudaStream_t side = new_stream();
  int launches = 0;
  cudaGraph_t graph = captured(nullptr, [&] {
    cudaMemcpyAsync(in, staged, bytes, cudaMemcpyHostToDevice);
    order(nullptr, side);
    twice<<<1, count, 0, side>>>(in, outs[0], count);
    candidate(faulty)<<<1, count>>>(in, outs[1], count);
    order(side, nullptr);
    cudaMemcpyAsync(staged, outs[1], bytes, cudaMemcpyDeviceToHost);
    cudaLaunchHostFunc(nullptr, [](void* total) { ++*static_cast<int*>(total); }, &launches);
  });
  cudaGraphExec_t executable = instantiated(graph);
  cudaGraphDestroy(graph);
  for (int turn = 0; turn < 3; ++turn) cudaGraphLaunch(executable, nullptr);
  expect_item_9(outs[1], 80);
  expect(launches == 3, "each node ran once in each launch");
  cudaGraphExecDestroy(executable);
}

void child_and_disabled_nodes(bool faulty) {
  const int* in = ramp();
  int* out = zeros();
  cudaGraph_t placeholder = new_graph();
  cudaGraph_t child = new_graph();
  add(placeholder, {twice_never_run, in, out});
  add(child, {candidate(faulty), in, out});

  cudaGraph_t graph = new_graph();
  cudaGraphNode_t baseline = add(graph, {twice, in, zeros()});
  cudaGraphNode_t nested = nullptr;
  cudaGraphAddChildGraphNode(&nested, graph, &baseline, 1, placeholder);
  cudaGraphNode_t disabled = add(graph, {twice_never_run, in, out}, {nested});
  cudaGraphExec_t executable = instantiated(graph);
  cudaGraphExecChildGraphNodeSetParams(executable, nested, child);
  cudaGraphNodeSetEnabled(executable, disabled, 0);
  cudaGraphLaunch(executable, new_stream());
  expect_item_9(out, 20);
}

// What counts is the executable graph as it was last set, and not the graph that it came from.
void parameters_set(bool faulty) {
  const int* source = ramp();
  int* in = zeros();
  int* out = zeros();
  cudaGraph_t graph = new_graph();
  cudaGraphNode_t copy = nullptr;
  cudaGraphAddMemcpyNode1D(&copy, graph, nullptr, 0, in, zeros(), bytes, cudaMemcpyDeviceToDevice);
  cudaGraphNode_t node = add(graph, {twice_never_run, in, out, 0}, {copy});
  cudaGraphExec_t executable = instantiated(graph);
  cudaGraphExecMemcpyNodeSetParams1D(executable, copy, in, source, bytes, cudaMemcpyDeviceToDevice);
  for (const kernel function : {twice, candidate(faulty)}) {
    const kernel_call call{function, in, zeros()};
    cudaGraphExecKernelNodeSetParams(executable, node, &call.node);
    cudaGraphLaunch(executable, nullptr);
    expect_item_9(call.out, 20);
  }
}

// The update's nodes are made in another order. The first graph's handles still name the nodes.
void whole_update(bool faulty) {
  const int* in = ramp();
  int* out = zeros();
  int* spare = zeros();
  cudaGraph_t graph = new_graph();
  cudaGraphNode_t live = add(graph, {twice, in, zeros()});
  cudaGraphNode_t disabled = add(graph, {twice_never_run, in, spare});
  cudaGraphNode_t last = add(graph, {twice, in, zeros()}, {live, disabled});
  cudaGraphExec_t executable = instantiated(graph);
  cudaGraphNodeSetEnabled(executable, disabled, 0);
  cudaGraphLaunch(executable, nullptr);

  cudaGraph_t update = new_graph();
  cudaGraphNode_t new_disabled = add(update, {twice_never_run, in, spare});
  cudaGraphNode_t new_live = add(update, {candidate(faulty), in, out});
  add(update, {twice_never_run, in, spare}, {new_live, new_disabled});
  cudaGraphExecUpdateResultInfo result{};
  cudaGraphExecUpdate(executable, update, &result);
  cudaGraphDestroy(update);
  cudaGraphNodeSetEnabled(executable, last, 0);
  cudaGraphLaunch(executable, nullptr);
  expect_item_9(out, 20);
  expect_item_9(spare, 0);
}

// One allocation is freed in its graph, and the other outlives it.
void graph_memory(bool faulty) {
  const int* source = ramp();
  int* in = nullptr;
  int* first_out = zeros();
  cudaGraphExec_t first = instantiated(captured(nullptr, [&] {
    cudaMallocAsync(&in, bytes, nullptr);
    cudaMemcpyAsync(in, source, bytes, cudaMemcpyDeviceToDevice);
    twice<<<1, count>>>(in, first_out, count);
    cudaFreeAsync(in, nullptr);
  }));
  for (int turn = 0; turn < 2; ++turn) cudaGraphLaunch(first, nullptr);
  expect_item_9(first_out, 20);

  cudaGraph_t graph = new_graph();
  cudaMemAllocNodeParams memory{};
  memory.poolProps.allocType = cudaMemAllocationTypePinned;
  memory.poolProps.location.type = cudaMemLocationTypeDevice;
  memory.bytesize = bytes;
  cudaGraphNode_t allocation = nullptr;
  cudaGraphAddMemAllocNode(&allocation, graph, nullptr, 0, &memory);
  add(graph, {candidate(faulty), source, static_cast<int*>(memory.dptr)}, {allocation});
  cudaGraphExec_t second = instantiated(graph);
  for (int turn = 0; turn < 2; ++turn) {
    cudaGraphLaunch(second, nullptr);
    expect_item_9(static_cast<int*>(memory.dptr), 20);
    cudaFree(memory.dptr);
  }
}

// Recording must neither break the capture nor take the error that the program has yet to fetch.
// Nor may it race with a stream that fills the rest of the baseline's output buffer.
void beside_a_capture(bool faulty) {
  const int* in = ramp();
  int* outs[] = {ints(std::size_t{2} * count), zeros()};
  cudaStream_t other = new_stream();
  cudaMemsetAsync(outs[0] + count, 0, bytes, new_stream());
  expect(cudaSetDevice(-1) == cudaErrorInvalidDevice, "the planted error");
  cudaGraph_t graph = captured(nullptr, [&] {
    twice<<<1, count, 0, other>>>(in, outs[0], count);
    candidate(faulty)<<<1, count>>>(in, outs[1], count);
  });
  expect(cudaPeekAtLastError() == cudaErrorInvalidDevice, "the error is still there");
  expect(cudaGetLastError() == cudaErrorInvalidDevice, "the error is fetched");
  cudaGraphLaunch(instantiated(graph), other);
  expect_item_9(outs[1], 20);
}

// Each thread captures its own default stream.
void host_threads(bool faulty) {
  const int* in = ramp();
  int* outs[] = {zeros(), zeros()};
  twice<<<1, count>>>(in, zeros(), count);
  const auto work = [&](int* out) {
    cudaGraph_t graph = nullptr;
    cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeThreadLocal);
    candidate(faulty)<<<1, count>>>(in, out, count);
    cudaStreamEndCapture(nullptr, &graph);
    cudaGraphLaunch(instantiated(graph), nullptr);
    expect(cudaStreamSynchronize(nullptr) == cudaSuccess, "no error in a thread");
  };
  std::thread other(work, outs[0]);
  work(outs[1]);
  other.join();
  for (const int* out : outs) expect_item_9(out, 20);
}

// A third variant cannot be a node, which the program does not notice.
void refused_node(bool /*faulty*/) {
  const int* in = ramp();
  cudaGraph_t graph = new_graph();
  add(graph, {twice, in, zeros()});
  add(graph, {twice_fast<0>, in, zeros()});
  kernel_call too_wide{twice_never_run, in, zeros()};
  too_wide.node.blockDim = 2048;
  add(graph, too_wide);
  cudaGraphLaunch(instantiated(graph), nullptr);
  cudaDeviceSynchronize();
}

// A third variant runs, in a graph that cannot be cloned.
void unclonable_graph(bool /*faulty*/) {
  const int* in = ramp();
  twice<<<1, count>>>(in, zeros(), count);
  twice_fast<0><<<1, count>>>(in, zeros(), count);
  cudaGraph_t graph = new_graph();
  cudaGraphNodeParams memory{cudaGraphNodeTypeMemAlloc};
  memory.alloc.poolProps.allocType = cudaMemAllocationTypePinned;
  memory.alloc.poolProps.location.type = cudaMemLocationTypeDevice;
  memory.alloc.bytesize = bytes;
  cudaGraphNode_t allocation = nullptr;
#if CUDART_VERSION >= 13000
  cudaGraphAddNode(&allocation, graph, nullptr, nullptr, 0, &memory);
#else
  cudaGraphAddNode(&allocation, graph, nullptr, 0, &memory);
#endif
  int* out = zeros();
  add(graph, {twice_fast<3>, in, out});
  cudaGraphLaunch(instantiated(graph), nullptr);
  expect_item_9(out, 20);
}

// The variants agree, but later launches of theirs race.
void racing_streams(bool /*faulty*/) {
  const int* in = ramp();
  int* out = zeros();
  int* further = zeros();
  twice<<<1, count>>>(in, zeros(), count);
  twice_fast<0><<<1, count>>>(in, zeros(), count);
  twice<<<1, count, 0, new_stream()>>>(in, out, count);
  twice_fast<0><<<1, count, 0, new_stream()>>>(out, further, count);
  cudaDeviceSynchronize();
}

int main(int /*count*/, char** arguments) {
  return run_case(arguments, {{"forked_capture", forked_capture},
                              {"child_and_disabled_nodes", child_and_disabled_nodes},
                              {"parameters_set", parameters_set},
                              {"whole_update", whole_update},
                              {"graph_memory", graph_memory},
                              {"beside_a_capture", beside_a_capture},
                              {"host_threads", host_threads},
                              {"refused_node", refused_node},
                              {"unclonable_graph", unclonable_graph},
                              {"racing_streams", racing_streams}});
}
