#include "lab/capture/graph_copy.hpp"

#include "lab/capture/own_calls.hpp"
#include "lab/engine/cuda_check.hpp"

#include <algorithm>
#include <map>

namespace lanewise::lab::capture {
namespace {

using node_list = std::vector<cudaGraphNode_t>;
using dependency_table = std::map<cudaGraphNode_t, node_list>;

node_list nodes_of(cudaGraph_t graph) {
  std::size_t count = 0;
  check(cudaGraphGetNodes(graph, nullptr, &count));
  node_list nodes(count);
  if (count > 0) check(cudaGraphGetNodes(graph, nodes.data(), &count));
  return nodes;
}

node_list dependencies_of(cudaGraphNode_t node) {
#if CUDART_VERSION >= 13000
  const auto get = cudaGraphNodeGetDependencies;
#else
  const auto get = cudaGraphNodeGetDependencies_v2;
#endif
  std::size_t count = 0;
  check(get(node, nullptr, nullptr, &count));
  node_list dependencies(count);
  std::vector<cudaGraphEdgeData> edges(count);  // the query fails if it would have to drop any
  if (count > 0) check(get(node, dependencies.data(), edges.data(), &count));
  return dependencies;
}

cudaGraphNodeType clonable_type_of(cudaGraphNode_t node) {
  cudaGraphNodeType type{};
  check(cudaGraphNodeGetType(node, &type));
  if (type == cudaGraphNodeTypeConditional) throw cannot_judge("it has a conditional node");
  if (type == cudaGraphNodeTypeMemAlloc || type == cudaGraphNodeTypeMemFree)
    throw cannot_judge("it has a memory node that could not be given ordinary memory");
  return type;
}

owned_graph clone_of(cudaGraph_t graph) {
  cudaGraph_t clone = nullptr;
  check(cudaGraphClone(&clone, graph));
  return {clone, cudaGraphDestroy};
}

cudaGraphNode_t twin_in(const owned_graph& clone, cudaGraphNode_t node) {
  cudaGraphNode_t twin = nullptr;
  check(cudaGraphNodeFindInClone(&twin, node, clone.get()));
  return twin;
}

// A depth-first search, which lists each node after all that it depends on. It keeps its own stack,
// since a captured loop makes a very long chain.
node_list post_order(const node_list& starts, const dependency_table& dependencies) {
  struct visit {
    cudaGraphNode_t node;
    std::size_t dependencies_done = 0;
  };
  node_list order;
  std::set<cudaGraphNode_t> reached;
  std::vector<visit> path;
  for (cudaGraphNode_t start : starts) {
    if (reached.insert(start).second) path.push_back({start});
    while (!path.empty()) {
      visit& last = path.back();
      const node_list& needed = dependencies.at(last.node);
      if (last.dependencies_done == needed.size()) {
        order.push_back(last.node);
        path.pop_back();
      } else if (cudaGraphNode_t one = needed[last.dependencies_done++];
                 reached.insert(one).second) {
        path.push_back({one});
      }
    }
  }
  return order;
}

node_list sinks_among(node_list nodes, const dependency_table& dependencies) {
  std::set<cudaGraphNode_t> depended_on;
  for (const auto& [node, needed] : dependencies) depended_on.insert(needed.begin(), needed.end());
  std::erase_if(nodes, [&](cudaGraphNode_t one) { return depended_on.contains(one); });
  return nodes;
}

}  // namespace

graph_copy::graph_copy(cudaGraph_t original) {
  const node_list all = nodes_of(original);
  dependency_table dependencies;
  for (cudaGraphNode_t one : all) dependencies[one] = dependencies_of(one);

  std::map<cudaGraphNode_t, std::size_t> positions;
  for (cudaGraphNode_t one : post_order(all, dependencies)) {
    positions[one] = nodes_.size();
    nodes_.push_back({one, nullptr, clonable_type_of(one)});
    if (nodes_.back().type != cudaGraphNodeTypeGraph) continue;
    cudaGraph_t child = nullptr;
    check(cudaGraphChildGraphNodeGetGraph(one, &child));
    nodes_.back().child = std::make_unique<graph_copy>(child);
  }
  // The runtime pairs the sinks in their order, and then each pair's dependencies in theirs.
  for (cudaGraphNode_t one : post_order(sinks_among(all, dependencies), dependencies))
    update_order_.push_back(positions.at(one));

  clone_ = clone_of(original);
  for (node& one : nodes_) one.in_clone = twin_in(clone_, one.original);
}

void graph_copy::update_from(cudaGraph_t newer) { take_parameters(graph_copy(newer)); }

// The program's handles, and which nodes are enabled, outlast an update.
void graph_copy::take_parameters(graph_copy&& newer) {
  const auto types = [](const graph_copy& graph) {
    return [&graph](std::size_t position) { return graph.nodes_[position].type; };
  };
  if (!std::ranges::equal(update_order_, newer.update_order_, {}, types(*this), types(newer)))
    throw cannot_judge("its nodes could not be paired with those of its update");
  for (std::size_t i = 0; i < update_order_.size(); ++i) {
    node& own = nodes_[update_order_[i]];
    node& twin = newer.nodes_[newer.update_order_[i]];
    own.in_clone = twin.in_clone;
    if (own.child) own.child->take_parameters(std::move(*twin.child));
  }
  clone_ = std::move(newer.clone_);
}

graph_copy::node* graph_copy::find(cudaGraphNode_t original) {
  for (node& one : nodes_) {
    if (one.original == original) return &one;
    if (node* inner = one.child ? one.child->find(original) : nullptr) return inner;
  }
  return nullptr;
}

graph_copy::node& graph_copy::node_for(cudaGraphNode_t original) {
  node* found = find(original);
  if (found == nullptr) throw cannot_judge("it was updated through a node of another graph");
  return *found;
}

std::vector<cudaGraphNode_t> graph_copy::kernels() const {
  node_list found;
  for (const node& one : nodes_) {
    if (one.child) std::ranges::copy(one.child->kernels(), std::back_inserter(found));
    if (one.type == cudaGraphNodeTypeKernel && one.enabled) found.push_back(one.in_clone);
  }
  return found;
}

// Each piece is a run of the topological order, so no path between two of its nodes leaves it.
std::vector<graph_piece> graph_copy::cut_around(
    const std::set<cudaGraphNode_t>& lone_kernels) const {
  std::vector<graph_piece> pieces;
  std::size_t first = 0;
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    const node& one = nodes_[i];
    if (!one.child && !lone_kernels.contains(one.in_clone)) continue;
    if (first < i) pieces.push_back({executable_of(first, i)});
    if (one.child)
      std::ranges::move(one.child->cut_around(lone_kernels), std::back_inserter(pieces));
    else
      pieces.push_back({executable_of(i, i + 1), one.in_clone});
    first = i + 1;
  }
  if (first < nodes_.size()) pieces.push_back({executable_of(first, nodes_.size())});
  return pieces;
}

owned_executable graph_copy::executable_of(std::size_t first, std::size_t end) const {
  const owned_graph part = clone_of(clone_.get());
  node_list disabled;
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    cudaGraphNode_t twin = twin_in(part, nodes_[i].in_clone);
    if (i < first || i >= end)
      check(cudaGraphDestroyNode(twin));
    else if (!nodes_[i].enabled)
      disabled.push_back(twin);
  }
  cudaGraphExec_t made = nullptr;
  check(next<cudaGraphInstantiate>("cudaGraphInstantiate")(&made, part.get(), 0));
  owned_executable work(made, next<cudaGraphExecDestroy>("cudaGraphExecDestroy"));
  for (cudaGraphNode_t one : disabled)
    check(next<cudaGraphNodeSetEnabled>("cudaGraphNodeSetEnabled")(made, one, 0));
  return work;
}

}  // namespace lanewise::lab::capture
