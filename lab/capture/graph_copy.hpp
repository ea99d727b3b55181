// What an executable graph will do when it is launched. The runtime cannot be asked that, so we
// keep a clone of its graph, and repeat the program's updates on the clone.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <set>
#include <vector>

namespace lanewise::lab::capture {

using owned_graph = std::unique_ptr<CUgraph_st, cudaError_t (*)(cudaGraph_t)>;
using owned_executable = std::unique_ptr<CUgraphExec_st, cudaError_t (*)(cudaGraphExec_t)>;

// Some of a graph's nodes, with the edges between them.
struct graph_piece {
  owned_executable work;
  cudaGraphNode_t lone_kernel = nullptr;  // if the piece was cut out for that kernel's sake
};

// All functions need `own_calls`. They throw std::runtime_error, with words that complete "the
// graph was not recorded because".
class graph_copy {
 public:
  struct node {
    cudaGraphNode_t original;  // the program's handle, from when the graph was instantiated
    cudaGraphNode_t in_clone;
    cudaGraphNodeType type;
    bool enabled = true;
    std::unique_ptr<graph_copy> child = nullptr;  // updates go here, and not into the clone's own
  };

  explicit graph_copy(cudaGraph_t original);

  // Takes the parameters of a graph of the same shape, as cudaGraphExecUpdate does.
  void update_from(cudaGraph_t newer);
  // Looks in the child graphs too.
  node& node_for(cudaGraphNode_t original);

  // The clone's enabled kernel nodes, children's included, in the order in which pieces run them.
  [[nodiscard]] std::vector<cudaGraphNode_t> kernels() const;
  // Launched one after another, the pieces do what the whole graph would.
  [[nodiscard]] std::vector<graph_piece> cut_around(
      const std::set<cudaGraphNode_t>& lone_kernels) const;

 private:
  node* find(cudaGraphNode_t original);
  void take_parameters(graph_copy&& newer);
  [[nodiscard]] owned_executable executable_of(std::size_t first, std::size_t end) const;

  owned_graph clone_{nullptr, cudaGraphDestroy};
  std::vector<node> nodes_;                // in a topological order, near to that of their creation
  std::vector<std::size_t> update_order_;  // an update pairs two graphs' nodes in this order
};

}  // namespace lanewise::lab::capture
