// Builds, updates and launches graphs, rightly and wrongly. graphs.txt is an H100's.
#include "../programs/work.cuh"
#include "answers.cuh"

namespace {

cudaStream_t stream;
int* device;
int* second;
int* pinned;
int pageable[count];

cudaGraph_t captured(const std::function<void()>& calls) {
  cudaGraph_t graph = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed);
  calls();
  cudaStreamEndCapture(stream, &graph);
  return graph;
}

cudaGraphExec_t instantiated(cudaGraph_t graph, unsigned long long flags = 0) {
  cudaGraphExec_t ready = nullptr;
  cudaGraphInstantiate(&ready, graph, flags);
  return ready;
}

cudaGraphNode_t first_node(cudaGraph_t graph) {
  cudaGraphNode_t node = nullptr;
  std::size_t room = 1;
  cudaGraphGetRootNodes(graph, &node, &room);
  return node;
}

void set(unsigned threads = count) { set_all<<<1, threads, 0, stream>>>(device, 1); }
void add() { add_one<<<1, count, 0, stream>>>(device); }
void clear(int* items, std::size_t size = bytes) { cudaMemsetAsync(items, 0, size, stream); }
void clear_rows(std::size_t width, std::size_t rows) {
  cudaMemset2DAsync(device, 32, 0, width, rows, stream);
}
void copy(int* to, const int* from, std::size_t size = bytes) {
  cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, stream);
}
void copy_rows(std::size_t rows) {
  cudaMemcpy2DAsync(device, 32, second, 32, 16, rows, cudaMemcpyDefault, stream);
}
void call_host() {
  cudaLaunchHostFunc(stream, [](void*) {}, nullptr);
}
void record() { cudaEventRecordWithFlags(new_event(), stream, cudaEventRecordExternal); }
void use_scratch(std::size_t size) {
  int* scratch = nullptr;
  cudaMallocAsync(&scratch, size, stream);
  cudaFreeAsync(scratch, stream);
}
void set_cooperatively() {
  int value = 1;
  void* arguments[] = {static_cast<void*>(&device), &value};
  cudaLaunchCooperativeKernel(set_all, 1, count, arguments, 0, stream);
}
void side_by_side(void (*left)(), void (*right)()) {
  cudaStream_t trunk = stream;
  cudaStream_t branch = new_stream();
  make_wait(branch, trunk);
  left();
  stream = branch;
  right();
  stream = trunk;
  make_wait(trunk, branch);
}

void show_update(const char* text, cudaGraph_t before, cudaGraph_t after) {
  cudaGraphExecUpdateResultInfo outcome{};
  const cudaError_t status = cudaGraphExecUpdate(instantiated(before), after, &outcome);
  std::printf("%s: %s, result %d\n", text, answer(status).c_str(), outcome.result);
}

#define UPDATE(before, after) \
  show_update(#before " to " #after, captured([] { before; }), captured([] { after; }))

void updates() {
  UPDATE(set(), set(32));
  UPDATE(set(), add());
  UPDATE(set(), set_cooperatively());
  UPDATE(set_cooperatively(), set());
  UPDATE(set(), (set(), add()));
  UPDATE((set(), add()), set());
  UPDATE(set(), clear(device));
  UPDATE((set(), call_host()), (call_host(), set()));
  UPDATE((add(), add()), side_by_side(add, add));
  UPDATE(side_by_side(add, add), (add(), add()));
  UPDATE(side_by_side(add, call_host), side_by_side(call_host, add));
  UPDATE(clear(device), clear(second));
  UPDATE(clear(device), clear(device, 8));
  UPDATE(clear(device, 8), clear(device));
  UPDATE(clear(device), clear(pinned));
  UPDATE(clear(device), clear_rows(16, 2));
  UPDATE(clear_rows(16, 2), clear_rows(16, 2));
  UPDATE(clear_rows(16, 2), clear_rows(16, 4));
  UPDATE(clear_rows(16, 2), clear_rows(8, 2));
  UPDATE(copy(device, second), copy(second, device));
  UPDATE(copy(device, second), copy(device, second, 8));
  UPDATE(copy(device, second), copy(device, pinned));
  UPDATE(copy(device, pinned), copy(pinned, device));
  UPDATE(copy(device, pinned), copy(device, pageable));
  UPDATE(copy(device, pageable), copy(device, pinned));
  UPDATE(copy(device, pageable), copy(second, pageable, 8));
  UPDATE(copy(device, second), copy_rows(2));
  UPDATE(copy_rows(2), copy_rows(2));
  UPDATE(copy_rows(2), copy_rows(4));
  UPDATE(call_host(), call_host());
  UPDATE(record(), record());
  UPDATE(use_scratch(bytes), use_scratch(bytes));
  UPDATE(use_scratch(bytes), use_scratch(2 * bytes));
}

int computed_by(cudaGraphExec_t ready) {
  cudaGraphLaunch(ready, stream);
  cudaStreamSynchronize(stream);
  return fetched(device, count)[0];
}

void launches_after_updates() {
  cudaGraphExecUpdateResultInfo outcome{};
  cudaGraphExec_t ready = instantiated(captured([] { set(), add(); }));
  SHOW_NUMBER(computed_by(ready));
  SHOW(cudaGraphExecUpdate(ready, captured([] { add(), add(); }), &outcome));
  SHOW_NUMBER(computed_by(ready));
  SHOW(cudaGraphExecUpdate(ready, captured([] { set(), clear(device); }), &outcome));
  SHOW_NUMBER(computed_by(ready));
}

void edges() {
  cudaGraph_t graph = captured([] { add(); });
  cudaGraphNode_t root = first_node(graph);
  cudaGraphNode_t foreign = first_node(captured([] { add(); }));
  cudaGraphNode_t twice[] = {root, root};
  cudaGraphNode_t leaf = nullptr;
  cudaGraphExec_t ready = nullptr;
  SHOW(cudaGraphCreate(&graph, 1));
  SHOW(cudaGraphAddEmptyNode(&leaf, graph, &foreign, 1));
  SHOW(cudaGraphAddEmptyNode(&leaf, graph, twice, 2));
  SHOW(cudaGraphAddEmptyNode(&leaf, graph, nullptr, 1));
  SHOW(cudaGraphAddEmptyNode(&leaf, graph, &root, 1));
  SHOW(cudaGraphAddDependencies(graph, &root, &leaf, nullptr, 1));
  SHOW(cudaGraphAddDependencies(graph, &root, &root, nullptr, 1));
  SHOW(cudaGraphAddDependencies(graph, &root, &foreign, nullptr, 1));
  SHOW(cudaGraphRemoveDependencies(graph, &leaf, &root, nullptr, 1));
  SHOW(cudaGraphAddDependencies(graph, &leaf, &root, nullptr, 1));
  SHOW(cudaGraphInstantiate(&ready, graph));
  SHOW(cudaGraphInstantiate(&ready, captured([] {})));
  SHOW(cudaGraphLaunch(ready, stream));
  SHOW(cudaGraphLaunch(nullptr, stream));
  SHOW(cudaGraphInstantiate(&ready, nullptr));
  SHOW(cudaGraphDestroy(nullptr));
  SHOW(cudaGraphExecDestroy(nullptr));
}

void nodes() {
  cudaGraph_t graph = captured([] { copy(device, second); });
  cudaGraphNode_t copying = first_node(graph);
  cudaGraphNode_t kernel = nullptr;
  cudaGraphNode_t empty = nullptr;
  cudaGraphNode_t late = nullptr;
  void* arguments[] = {static_cast<void*>(&device)};
  const cudaKernelNodeParams fits{
      reinterpret_cast<void*>(add_one), 1, count, 0, arguments, nullptr};
  const cudaKernelNodeParams too_wide{fits.func, 1, 1025, 0, arguments, nullptr};
  const cudaMemsetParams odd_items{device, 0, 0, 3, 4, 1};
  const cudaMemsetParams too_long{device, 0, 0, 4, count + 1, 1};
  const cudaMemsetParams no_items{device, 0, 0, 4, 0, 1};
  SHOW(cudaGraphAddKernelNode(&kernel, graph, &copying, 1, &too_wide));
  SHOW(cudaGraphAddKernelNode(&kernel, graph, &copying, 1, &fits));
  SHOW(cudaGraphAddMemsetNode(&late, graph, &kernel, 1, &odd_items));
  SHOW(cudaGraphAddMemsetNode(&late, graph, &kernel, 1, &too_long));
  SHOW(cudaGraphAddMemsetNode(&late, graph, &kernel, 1, &no_items));
  SHOW(cudaGraphAddMemcpyNode1D(&late, graph, &kernel, 1, device, second, 0, cudaMemcpyDefault));
  cudaGraphAddEmptyNode(&empty, graph, &kernel, 1);
  cudaGraphExec_t ready = instantiated(graph);
  cudaGraphAddKernelNode(&late, graph, &empty, 1, &fits);
  SHOW(cudaGraphKernelNodeSetParams(copying, &fits));
  SHOW(cudaGraphExecKernelNodeSetParams(ready, copying, &fits));
  SHOW(cudaGraphExecKernelNodeSetParams(ready, late, &fits));
  SHOW(cudaGraphExecKernelNodeSetParams(ready, kernel, &too_wide));
  SHOW(cudaGraphExecMemcpyNodeSetParams1D(ready, copying, second, device, 8, cudaMemcpyDefault));
  SHOW(cudaGraphExecMemcpyNodeSetParams1D(ready, copying, second, device, 0, cudaMemcpyDefault));
  SHOW(cudaGraphExecMemcpyNodeSetParams1D(ready, copying, second, pinned, 8, cudaMemcpyDefault));
  SHOW(cudaGraphNodeSetEnabled(ready, empty, 0));
  SHOW(cudaGraphNodeSetEnabled(ready, copying, 0));
}

void allocations() {
  int* kept = nullptr;
  cudaGraph_t graph = captured([&] { cudaMallocAsync(&kept, bytes, stream); });
  cudaGraph_t outer = captured([] {});
  cudaGraph_t clone = nullptr;
  cudaGraphNode_t node = nullptr;
  cudaGraphExec_t another = nullptr;
  SHOW(cudaGraphClone(&clone, graph));
  SHOW(cudaGraphAddChildGraphNode(&node, outer, nullptr, 0, graph));
  SHOW(cudaGraphAddMemFreeNode(&node, outer, nullptr, 0, device));
  cudaGraphExec_t ready = instantiated(graph);
  SHOW(cudaGraphInstantiate(&another, graph));
  SHOW(cudaGraphLaunch(ready, stream));
  SHOW(cudaStreamSynchronize(stream));
  SHOW(cudaGraphLaunch(ready, stream));
  SHOW(cudaFree(kept));
  SHOW(cudaGraphLaunch(ready, stream));
  SHOW(cudaFreeAsync(kept, stream));
  SHOW(cudaGraphExecDestroy(ready));
  SHOW(cudaGraphInstantiate(&another, graph, cudaGraphInstantiateFlagAutoFreeOnLaunch));
  SHOW(cudaGraphLaunch(another, stream));
  SHOW(cudaGraphLaunch(another, stream));
  SHOW(cudaStreamSynchronize(stream));

  cudaGraph_t with_scratch = captured([] { use_scratch(bytes), add(); });
  cudaGraphNode_t all[3] = {};
  std::size_t room = 3;
  cudaGraphGetNodes(with_scratch, all, &room);
  SHOW(cudaGraphRemoveDependencies(with_scratch, &all[1], &all[2], nullptr, 1));
  SHOW(cudaGraphDestroyNode(all[2]));
}

}  // namespace

int main() {
  stream = new_stream();
  device = ready_ints();
  second = ready_ints();
  pinned = pinned_ints();
  updates();
  launches_after_updates();
  edges();
  nodes();
  allocations();
}
