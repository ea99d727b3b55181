// Graphs: capture and its rules, explicit nodes, update and replay.
#include "work.cuh"

cudaGraph_t captured(cudaStream_t stream, const std::function<void()>& calls) {
  cudaGraph_t graph = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  calls();
  cudaStreamEndCapture(stream, &graph);  // unjoined: api-error
  return graph;
}

cudaGraphExec_t instantiated(cudaGraph_t graph) {
  cudaGraphExec_t ready = nullptr;
  cudaGraphInstantiate(&ready, graph);
  return ready;
}

void branches(bool faulty) {
  int* items = ready_ints();
  cudaStream_t trunk = new_stream();
  cudaStream_t branch = new_stream();
  cudaGraph_t graph = captured(trunk, [&] {
    make_wait(branch, trunk);
    add_one<<<1, count, 0, trunk>>>(items);  // branches: race
    if (!faulty) make_wait(branch, trunk);
    add_one<<<1, count, 0, branch>>>(items);  // branches: race
    make_wait(trunk, branch);
  });
  expect(fetched(items, count)[0] == 0);
  cudaGraphExec_t ready = instantiated(graph);
  // Launches of one graph are ordered, whatever their streams.
  cudaGraphLaunch(ready, trunk);
  cudaGraphLaunch(ready, branch);
  cudaStreamSynchronize(branch);
  expect(fetched(items, count)[0] == 4);
}

void unjoined(bool faulty) {
  int* items = ready_ints();
  cudaStream_t trunk = new_stream();
  cudaStream_t branch = new_stream();
  cudaGraph_t graph = captured(trunk, [&] {
    make_wait(branch, trunk);
    add_one<<<1, count, 0, branch>>>(items);
    if (!faulty) make_wait(trunk, branch);
  });
  cudaGraphLaunch(instantiated(graph), trunk);
}

void wait_in_capture(bool faulty) {
  int* items = ready_ints();
  cudaStream_t stream = new_stream();
  cudaGraph_t graph = captured(stream, [&] {
    add_one<<<1, count, 0, stream>>>(items);
    if (faulty) cudaStreamSynchronize(stream);  // wait_in_capture: api-error
  });
  cudaGraphLaunch(instantiated(graph), stream);
}

void allocate_in_capture(bool faulty) {
  cudaStream_t stream = new_stream();
  cudaGraph_t graph = captured(stream, [&] {
    int* items = nullptr;
    if (faulty) cudaMalloc(&items, bytes);  // allocate_in_capture: api-error
    cudaMallocAsync(&items, bytes, stream);
    set_all<<<1, count, 0, stream>>>(items, 1);
    cudaFreeAsync(items, stream);
  });
  cudaGraphExec_t ready = instantiated(graph);
  cudaGraphLaunch(ready, stream);
  cudaGraphLaunch(ready, stream);
}

// A graph reads the host's memory when it runs, even if that is pageable.
void next_input(bool faulty) {
  int* items = ready_ints();
  std::vector input(count, 0);
  cudaStream_t stream = new_stream();
  cudaGraphExec_t ready = instantiated(captured(stream, [&] {
    cudaMemcpyAsync(items, input.data(), bytes, cudaMemcpyDefault, stream);  // next_input: race
    add_one<<<1, count, 0, stream>>>(items);
  }));
  for (int round = 1; round <= 2; ++round) {
    input[0] = round;  // next_input: race
    cudaGraphLaunch(ready, stream);
    if (!faulty) cudaStreamSynchronize(stream);
  }
  cudaStreamSynchronize(stream);
  expect(fetched(items, count)[0] == 3);
}

void dangling(bool faulty) {
  int* items = ready_ints();
  std::vector input(count, 0);
  cudaStream_t stream = new_stream();
  cudaGraph_t graph = captured(stream, [&] {
    const int* source = input.data();
    cudaMemcpyAsync(items, source, bytes, cudaMemcpyDefault, stream);  // dangling: use-after-free
    add_one<<<1, count, 0, stream>>>(items);
  });
  if (faulty) input = std::vector<int>();
  cudaGraphLaunch(instantiated(graph), stream);
  cudaStreamSynchronize(stream);
}

void child(bool faulty) {
  int* items = ready_ints();
  cudaStream_t stream = new_stream();
  cudaGraph_t inner = captured(stream, [&] { add_one<<<1, count, 0, stream>>>(items); });
  cudaGraph_t outer = nullptr;
  cudaGraphNode_t clear = nullptr;
  cudaGraphNode_t add = nullptr;
  cudaGraphCreate(&outer, 0);
  const cudaMemsetParams sevens{items, 0, 7, sizeof(int), count, 1};
  cudaGraphAddMemsetNode(&clear, outer, nullptr, 0, &sevens);  // child: race
  cudaGraphAddChildGraphNode(&add, outer, &clear, faulty ? 0 : 1, inner);
  cudaGraph_t clone = nullptr;
  cudaGraphClone(&clone, outer);
  cudaGraphDestroy(outer);
  cudaGraphLaunch(instantiated(clone), nullptr);
  expect(fetched(items, count)[count - 1] == 8);
}

__global__ void count_launch(int* items) {
  ++items[threadIdx.x];  // stale_argument: use-after-free
}

// An executable graph keeps the arguments that it was made with, until they are set in it.
void stale_argument(bool faulty) {
  int* items = ready_ints();
  void* arguments[] = {static_cast<void*>(&items)};
  const cudaKernelNodeParams launch{
      reinterpret_cast<void*>(count_launch), 1, count, 0, arguments, nullptr};
  cudaGraph_t graph = nullptr;
  cudaGraphNode_t node = nullptr;
  cudaGraphCreate(&graph, 0);
  cudaGraphAddKernelNode(&node, graph, nullptr, 0, &launch);
  cudaGraphExec_t ready = instantiated(graph);
  cudaFree(items);
  items = ready_ints();
  faulty ? cudaGraphKernelNodeSetParams(node, &launch)
         : cudaGraphExecKernelNodeSetParams(ready, node, &launch);
  cudaGraphLaunch(ready, nullptr);
  cudaGraphNodeSetEnabled(ready, node, 0);
  cudaGraphLaunch(ready, nullptr);
  expect(fetched(items, count)[0] == 1);
}

void update(bool faulty) {
  int* items = ready_ints();
  cudaStream_t stream = new_stream(cudaStreamDefault);
  cudaGraphExec_t ready =
      instantiated(captured(stream, [&] { set_all<<<1, count, 0, stream>>>(items, 1); }));
  cudaGraph_t next = captured(stream, [&] {
    set_all<<<1, count, 0, stream>>>(items, 2);
    if (faulty) add_one<<<1, count, 0, stream>>>(items);
  });
  cudaGraphExecUpdateResultInfo outcome{};
  cudaGraphExecUpdate(ready, next, &outcome);  // update: api-error
  cudaGraphLaunch(ready, stream);
  expect(fetched(items, count)[0] == (faulty ? 1 : 2));
}

// Only an external event is recorded when the graph runs.
void external_event(bool faulty) {
  int* items = ready_ints();
  cudaStream_t stream = new_stream();
  cudaEvent_t done = new_event();
  cudaGraph_t graph = captured(stream, [&] {
    add_one<<<1, count, 0, stream>>>(items);  // external: race
    cudaEventRecordWithFlags(done, stream,
                             faulty ? cudaEventRecordDefault : cudaEventRecordExternal);
  });
  cudaGraphLaunch(instantiated(graph), stream);
  (void)cudaEventSynchronize(done);
  fetched(items, count);
}

int main(int /*count*/, char** arguments) {
  return run_case(arguments, {{"branches", branches},
                              {"unjoined", unjoined},
                              {"wait_in_capture", wait_in_capture},
                              {"allocate_in_capture", allocate_in_capture},
                              {"next_input", next_input},
                              {"dangling", dangling},
                              {"child", child},
                              {"stale_argument", stale_argument},
                              {"update", update},
                              {"external", external_event}});
}
