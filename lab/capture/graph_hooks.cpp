// Follows a program's stream captures, and the executable graphs that it makes, updates and
// launches.
#include "lab/capture/graph_table.hpp"
#include "lab/capture/own_calls.hpp"
#include "lab/capture/recorder.hpp"
#include "lab/engine/cuda_check.hpp"

using namespace lanewise::lab::capture;

namespace {

template <class Begin, class... Arguments>
cudaError_t begin_capture(Begin begin, Arguments... arguments) {
  recorder::get().add_capture();  // first, since another thread may be about to wait for the device
  const cudaError_t status = begin(arguments...);
  if (status != cudaSuccess) recorder::get().remove_capture();
  return status;
}

template <class Instantiate, class Options>
cudaError_t instantiate_through(Instantiate instantiate, cudaGraphExec_t* made, cudaGraph_t graph,
                                Options options) {
  const cudaError_t status = instantiate(made, graph, options);
  if (status == cudaSuccess) graph_table::get().add(*made, graph);
  return status;
}

cudaError_t updated(cudaError_t status, cudaGraphExec_t executable,
                    const std::function<void(graph_copy&)>& change) {
  if (status == cudaSuccess) graph_table::get().update(executable, change);
  return status;
}

// Each setter for a node of an executable graph has a twin for a node of an ordinary graph.
template <class Setter, class Twin, class... Arguments>
cudaError_t set_in_both(Setter set, Twin twin, cudaGraphExec_t executable, cudaGraphNode_t node,
                        Arguments... arguments) {
  return updated(set(executable, node, arguments...), executable, [&](graph_copy& copy) {
    lanewise::lab::check(twin(copy.node_for(node).in_clone, arguments...));
  });
}

cudaError_t child_replaced(cudaError_t status, cudaGraphExec_t executable, cudaGraphNode_t node,
                           cudaGraph_t child) {
  return updated(status, executable,
                 [&](graph_copy& copy) { copy.node_for(node).child->update_from(child); });
}

cudaError_t kernel_offered(cudaError_t status, const cudaKernelNodeParams* kernel) {
  if (status != cudaSuccess && kernel != nullptr)
    recorder::get().refused_by_graph(kernel->func, status);
  return status;
}

}  // namespace

#pragma GCC visibility push(default)
cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return begin_capture(next<cudaStreamBeginCapture>(__func__), stream, mode);
}

cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t stream, cudaGraph_t graph,
                                          const cudaGraphNode_t* after,
                                          const cudaGraphEdgeData* edges, size_t count,
                                          cudaStreamCaptureMode mode) {
  return begin_capture(next<cudaStreamBeginCaptureToGraph>(__func__), stream, graph, after, edges,
                       count, mode);
}

// Its result does not tell whether the capture ended: an invalidated one ends with an error.
cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  const bool was_captured = is_being_captured(stream);
  const cudaError_t status = next<cudaStreamEndCapture>(__func__)(stream, graph);
  if (was_captured && !is_being_captured(stream)) recorder::get().remove_capture();
  return status;
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                   const cudaGraphNode_t* after, size_t count,
                                   const cudaKernelNodeParams* kernel) {
  return kernel_offered(next<cudaGraphAddKernelNode>(__func__)(node, graph, after, count, kernel),
                        kernel);
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* made, cudaGraph_t graph,
                                 unsigned long long flags) {
  return instantiate_through(next<cudaGraphInstantiate>(__func__), made, graph, flags);
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* made, cudaGraph_t graph,
                                          unsigned long long flags) {
  return instantiate_through(next<cudaGraphInstantiateWithFlags>(__func__), made, graph, flags);
}

cudaError_t cudaGraphInstantiateWithParams(cudaGraphExec_t* made, cudaGraph_t graph,
                                           cudaGraphInstantiateParams* options) {
  return instantiate_through(next<cudaGraphInstantiateWithParams>(__func__), made, graph, options);
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  graph_table::get().remove(executable);
  return next<cudaGraphExecDestroy>(__func__)(executable);
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  const std::optional<cudaError_t> status = graph_table::get().launch_in_pieces(executable, stream);
  return status ? *status : next<cudaGraphLaunch>(__func__)(executable, stream);
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph,
                                cudaGraphExecUpdateResultInfo* result) {
  return updated(next<cudaGraphExecUpdate>(__func__)(executable, graph, result), executable,
                 [&](graph_copy& copy) { copy.update_from(graph); });
}

cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node,
                                    unsigned enabled) {
  return updated(next<cudaGraphNodeSetEnabled>(__func__)(executable, node, enabled), executable,
                 [&](graph_copy& copy) { copy.node_for(node).enabled = enabled != 0; });
}

cudaError_t cudaGraphExecChildGraphNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                                 cudaGraph_t child) {
  const auto set = next<cudaGraphExecChildGraphNodeSetParams>(__func__);
  return child_replaced(set(executable, node, child), executable, node, child);
}

cudaError_t cudaGraphExecNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                       cudaGraphNodeParams* given) {
  const auto set = next<cudaGraphExecNodeSetParams>(__func__);
  if (given != nullptr && given->type == cudaGraphNodeTypeGraph)
    return child_replaced(set(executable, node, given), executable, node, given->graph.graph);
  return set_in_both(set, cudaGraphNodeSetParams, executable, node, given);
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaKernelNodeParams* kernel) {
  return kernel_offered(set_in_both(next<cudaGraphExecKernelNodeSetParams>(__func__),
                                    cudaGraphKernelNodeSetParams, executable, node, kernel),
                        kernel);
}

cudaError_t cudaGraphExecMemcpyNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaMemcpy3DParms* copy) {
  return set_in_both(next<cudaGraphExecMemcpyNodeSetParams>(__func__), cudaGraphMemcpyNodeSetParams,
                     executable, node, copy);
}

cudaError_t cudaGraphExecMemcpyNodeSetParams1D(cudaGraphExec_t executable, cudaGraphNode_t node,
                                               void* target, const void* source, size_t bytes,
                                               cudaMemcpyKind direction) {
  return set_in_both(next<cudaGraphExecMemcpyNodeSetParams1D>(__func__),
                     cudaGraphMemcpyNodeSetParams1D, executable, node, target, source, bytes,
                     direction);
}

cudaError_t cudaGraphExecMemcpyNodeSetParamsToSymbol(cudaGraphExec_t executable,
                                                     cudaGraphNode_t node, const void* symbol,
                                                     const void* source, size_t bytes,
                                                     size_t offset, cudaMemcpyKind direction) {
  return set_in_both(next<cudaGraphExecMemcpyNodeSetParamsToSymbol>(__func__),
                     cudaGraphMemcpyNodeSetParamsToSymbol, executable, node, symbol, source, bytes,
                     offset, direction);
}

cudaError_t cudaGraphExecMemcpyNodeSetParamsFromSymbol(cudaGraphExec_t executable,
                                                       cudaGraphNode_t node, void* target,
                                                       const void* symbol, size_t bytes,
                                                       size_t offset, cudaMemcpyKind direction) {
  return set_in_both(next<cudaGraphExecMemcpyNodeSetParamsFromSymbol>(__func__),
                     cudaGraphMemcpyNodeSetParamsFromSymbol, executable, node, target, symbol,
                     bytes, offset, direction);
}

cudaError_t cudaGraphExecMemsetNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaMemsetParams* fill) {
  return set_in_both(next<cudaGraphExecMemsetNodeSetParams>(__func__), cudaGraphMemsetNodeSetParams,
                     executable, node, fill);
}

cudaError_t cudaGraphExecHostNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                           const cudaHostNodeParams* call) {
  return set_in_both(next<cudaGraphExecHostNodeSetParams>(__func__), cudaGraphHostNodeSetParams,
                     executable, node, call);
}

cudaError_t cudaGraphExecEventRecordNodeSetEvent(cudaGraphExec_t executable, cudaGraphNode_t node,
                                                 cudaEvent_t event) {
  return set_in_both(next<cudaGraphExecEventRecordNodeSetEvent>(__func__),
                     cudaGraphEventRecordNodeSetEvent, executable, node, event);
}

cudaError_t cudaGraphExecEventWaitNodeSetEvent(cudaGraphExec_t executable, cudaGraphNode_t node,
                                               cudaEvent_t event) {
  return set_in_both(next<cudaGraphExecEventWaitNodeSetEvent>(__func__),
                     cudaGraphEventWaitNodeSetEvent, executable, node, event);
}

cudaError_t cudaGraphExecExternalSemaphoresSignalNodeSetParams(
    cudaGraphExec_t executable, cudaGraphNode_t node,
    const cudaExternalSemaphoreSignalNodeParams* signal) {
  return set_in_both(next<cudaGraphExecExternalSemaphoresSignalNodeSetParams>(__func__),
                     cudaGraphExternalSemaphoresSignalNodeSetParams, executable, node, signal);
}

cudaError_t cudaGraphExecExternalSemaphoresWaitNodeSetParams(
    cudaGraphExec_t executable, cudaGraphNode_t node,
    const cudaExternalSemaphoreWaitNodeParams* wait) {
  return set_in_both(next<cudaGraphExecExternalSemaphoresWaitNodeSetParams>(__func__),
                     cudaGraphExternalSemaphoresWaitNodeSetParams, executable, node, wait);
}
#pragma GCC visibility pop
