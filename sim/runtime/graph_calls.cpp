// Whole graphs: their shape, and instantiating, updating and launching them.
#include "sim/runtime/graph_calls.hpp"

#include "sim/context/replay.hpp"

#include <ranges>

using namespace lanewise::sim;

namespace {

struct listed_edge {
  handle from;
  handle to;
  cudaGraphEdgeData data = {};
};

struct edge_lists {
  cudaGraphNode_t* from;
  cudaGraphNode_t* to;
  cudaGraphEdgeData* data;
  std::size_t* count;
};

// With no arrays it only counts. Otherwise it fills as many items as they have, with nulls if need
// be.
void give_edges(const std::vector<listed_edge>& edges, const edge_lists& lists) {
  const bool only_counts = lists.from == nullptr && lists.to == nullptr;
  const std::size_t room = only_counts ? 0 : result_at(lists.count);
  for (std::size_t i = 0; i < room; ++i) {
    const listed_edge one = i < edges.size() ? edges[i] : listed_edge{};
    require(lists.data != nullptr || !graph_edge{0, one.data}.programmatic(), cudaErrorLossyQuery,
            "an edge has data, and there is no array for it");
    if (lists.from != nullptr) lists.from[i] = pointer_from<cudaGraphNode_t>(one.from);
    if (lists.to != nullptr) lists.to[i] = pointer_from<cudaGraphNode_t>(one.to);
    if (lists.data != nullptr) lists.data[i] = one.data;
  }
  result_at(lists.count) = only_counts ? edges.size() : std::min(room, edges.size());
}

// `from` and `to` are 0 for any.
std::vector<listed_edge> edges_in(const graph& all, handle from, handle to) {
  std::vector<listed_edge> edges;
  const auto [first, last] =
      to != 0 ? all.nodes.equal_range(to) : std::pair(all.nodes.begin(), all.nodes.end());
  for (const auto& [id, node] : std::ranges::subrange(first, last)) {
    for (const graph_edge& edge : node.after) {
      if (from == 0 || edge.from == from) edges.push_back({edge.from, id, edge.data});
    }
  }
  return edges;
}

cudaError_t give_nodes(const char* call, cudaGraph_t all, bool only_roots, cudaGraphNode_t* nodes,
                       std::size_t* count) {
  return serve(call, [&](context& state) {
    std::vector<listed_edge> listed;
    for (const auto& [id, node] : state.graphs[number_of(all)]->nodes) {
      if (!only_roots || node.after.empty()) listed.push_back({id, 0});
    }
    give_edges(listed, {nodes, nullptr, nullptr, count});
  });
}

cudaError_t serve_instantiation(const char* call, cudaGraphExec_t* made, cudaGraph_t from,
                                std::uint64_t flags) {
  return serve(call, [&](context& state) {
    state.captures.forbid_unsafe_call();
    result_at(made) = pointer_from<cudaGraphExec_t>(
        state.graphs.instantiate(*state.graphs[number_of(from)], flags));
  });
}

}  // namespace

cudaError_t cudaGraphCreate(cudaGraph_t* made, unsigned flags) {
  return serve(__func__, [&](context& state) {
    require(flags == 0, cudaErrorInvalidValue, "the flags must be 0");
    result_at(made) = pointer_from<cudaGraph_t>(state.graphs.create()->id);
  });
}

cudaError_t cudaGraphClone(cudaGraph_t* made, cudaGraph_t original) {
  return serve(__func__, [&](context& state) {
    result_at(made) =
        pointer_from<cudaGraph_t>(state.graphs.clone(*state.graphs[number_of(original)])->id);
  });
}

cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t* found, cudaGraphNode_t original,
                                     cudaGraph_t clone) {
  return serve(__func__, [&](context& state) {
    const graph& within = *state.graphs[number_of(clone)];
    const auto match = within.clones.find(number_of(original));
    require(match != within.clones.end() && within.nodes.contains(match->second),
            cudaErrorInvalidValue, "the graph has no clone of the node");
    result_at(found) = pointer_from<cudaGraphNode_t>(match->second);
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t gone) {
  return serve(__func__, [&](context& state) { state.graphs.destroy(number_of(gone)); });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t all, cudaGraphNode_t* nodes, size_t* count) {
  return give_nodes(__func__, all, false, nodes, count);
}
cudaError_t cudaGraphGetRootNodes(cudaGraph_t all, cudaGraphNode_t* nodes, size_t* count) {
  return give_nodes(__func__, all, true, nodes, count);
}

cudaError_t LANEWISE_WITH_EDGE_DATA(cudaGraphGetEdges, _v2)(cudaGraph_t all, cudaGraphNode_t* from,
                                                            cudaGraphNode_t* to,
                                                            cudaGraphEdgeData* data,
                                                            size_t* count) {
  return serve("cudaGraphGetEdges", [&](context& state) {
    give_edges(edges_in(*state.graphs[number_of(all)], 0, 0), {from, to, data, count});
  });
}

cudaError_t LANEWISE_WITH_EDGE_DATA(cudaGraphNodeGetDependencies,
                                    _v2)(cudaGraphNode_t node, cudaGraphNode_t* from,
                                         cudaGraphEdgeData* data, size_t* count) {
  return serve("cudaGraphNodeGetDependencies", [&](context& state) {
    give_edges(edges_in(state.graphs.owner_of(number_of(node)), 0, number_of(node)),
               {from, nullptr, data, count});
  });
}

cudaError_t LANEWISE_WITH_EDGE_DATA(cudaGraphNodeGetDependentNodes,
                                    _v2)(cudaGraphNode_t node, cudaGraphNode_t* to,
                                         cudaGraphEdgeData* data, size_t* count) {
  return serve("cudaGraphNodeGetDependentNodes", [&](context& state) {
    give_edges(edges_in(state.graphs.owner_of(number_of(node)), number_of(node), 0),
               {nullptr, to, data, count});
  });
}

cudaError_t LANEWISE_WITH_EDGE_DATA(cudaGraphAddDependencies,
                                    _v2)(cudaGraph_t all, const cudaGraphNode_t* from,
                                         const cudaGraphNode_t* to, const cudaGraphEdgeData* data,
                                         size_t count) {
  return serve("cudaGraphAddDependencies", [&](context& state) {
    for (std::size_t i = 0; const graph_edge& edge : edges_from(from, data, count))
      add_edge(*state.graphs[number_of(all)], number_of((&argument_at(to))[i++]), edge);
  });
}

cudaError_t LANEWISE_WITH_EDGE_DATA(cudaGraphRemoveDependencies,
                                    _v2)(cudaGraph_t all, const cudaGraphNode_t* from,
                                         const cudaGraphNode_t* to, const cudaGraphEdgeData* data,
                                         size_t count) {
  return serve("cudaGraphRemoveDependencies", [&](context& state) {
    for (std::size_t i = 0; const graph_edge& edge : edges_from(from, data, count))
      remove_edge(*state.graphs[number_of(all)], number_of((&argument_at(to))[i++]), edge.from);
  });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* made, cudaGraph_t from,
                                 unsigned long long flags) {
  return serve_instantiation(__func__, made, from, flags);
}
cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* made, cudaGraph_t from,
                                          unsigned long long flags) {
  return serve_instantiation(__func__, made, from, flags);
}
cudaError_t cudaGraphInstantiateWithParams(cudaGraphExec_t* made, cudaGraph_t from,
                                           cudaGraphInstantiateParams* parameters) {
  if (parameters == nullptr) return serve_instantiation(__func__, nullptr, from, 0);
  const cudaError_t result = serve_instantiation(__func__, made, from, parameters->flags);
  parameters->errNode_out = nullptr;
  parameters->result_out =
      result == cudaSuccess ? cudaGraphInstantiateSuccess : cudaGraphInstantiateError;
  return result;
}

cudaError_t cudaGraphExecGetFlags(cudaGraphExec_t ready, unsigned long long* flags) {
  return serve(__func__, [&](context& state) {
    result_at(flags) = state.graphs.executable(number_of(ready)).flags;
  });
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t ready, cudaGraph_t to,
                                cudaGraphExecUpdateResultInfo* outcome) {
  return serve(__func__, [&](context& state) {
    executable_graph& updated = state.graphs.executable(number_of(ready));
    updated.stale.reset();
    cudaGraphExecUpdateResultInfo& found = result_at(outcome);
    found = update(updated, *state.graphs[number_of(to)]);
    if (found.result == cudaGraphExecUpdateSuccess) return;
    // Programs often read only `outcome`, so this counts as ignored only if the old graph is
    // launched.
    updated.stale = {{cudaErrorGraphExecUpdateFailure,
                      "the graphs differ too much, and the old one is launched again"},
                     trace_here()};
    throw refusal{cudaErrorGraphExecUpdateFailure, ""};
  });
}

cudaError_t cudaGraphUpload(cudaGraphExec_t ready, cudaStream_t stream) {
  return serve(__func__, [&](context& state) {
    state.graphs.executable(number_of(ready));
    state.captures.forbid_on(state.streams[handle_of(stream)], "an upload cannot be captured");
  });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t ready, cudaStream_t stream) {
  return serve(__func__,
               [&](context& state) { launch_graph(state, number_of(ready), handle_of(stream)); });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t gone) {
  return serve(__func__, [&](context& state) { state.graphs.destroy_executable(number_of(gone)); });
}

#if CUDART_VERSION < 13000
cudaError_t cudaGraphGetEdges(cudaGraph_t all, cudaGraphNode_t* from, cudaGraphNode_t* to,
                              size_t* count) {
  return cudaGraphGetEdges_v2(all, from, to, nullptr, count);
}
cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t* from,
                                         size_t* count) {
  return cudaGraphNodeGetDependencies_v2(node, from, nullptr, count);
}
cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t node, cudaGraphNode_t* to,
                                           size_t* count) {
  return cudaGraphNodeGetDependentNodes_v2(node, to, nullptr, count);
}
cudaError_t cudaGraphAddDependencies(cudaGraph_t all, const cudaGraphNode_t* from,
                                     const cudaGraphNode_t* to, size_t count) {
  return cudaGraphAddDependencies_v2(all, from, to, nullptr, count);
}
cudaError_t cudaGraphRemoveDependencies(cudaGraph_t all, const cudaGraphNode_t* from,
                                        const cudaGraphNode_t* to, size_t count) {
  return cudaGraphRemoveDependencies_v2(all, from, to, nullptr, count);
}
#endif
