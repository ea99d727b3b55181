// Graphs: stored commands, and the dependencies among them.
#pragma once

#include "sim/context/issue_log.hpp"
#include "sim/context/refusal.hpp"

namespace lanewise::sim {

struct graph_edge {
  handle from;
  cudaGraphEdgeData data = {};

  [[nodiscard]] bool programmatic() const { return data.type != 0 || data.from_port != 0; }
};

struct graph_node {
  command what;
  host_trace given_at;  // the call that added it, or last changed it
  std::vector<graph_edge> after;
  bool enabled = true;
  std::vector<void*> arguments = {};  // for giving a kernel's out
};

struct graph {
  handle id;
  std::map<handle, graph_node> nodes = {};  // in the order that they were added
  std::map<handle, handle> clones = {};     // by the node that each was cloned from

  // Each comes after its dependencies. Refuses a cycle.
  [[nodiscard]] std::vector<handle> in_order() const;
  // These nodes, and all that they depend on.
  [[nodiscard]] std::set<handle> ancestry_of(const std::vector<graph_edge>& edges) const;
  [[nodiscard]] bool frees(std::uint64_t address) const;
  // Refuses what CUDA does not allow of a graph that allocates or frees memory.
  void require_no_memory_nodes(const char* in_order_to) const;
};

// Its nodes have the handles of those that it was made from.
struct executable_graph {
  struct failed_update {
    refusal why;
    host_trace at;
  };

  std::shared_ptr<graph> copy;
  std::uint64_t flags = 0;
  issue_log launches = {};
  std::optional<failed_update> stale = {};
};

// Its functions refuse a handle that is not a live one.
class graph_table {
 public:
  std::shared_ptr<graph> create();
  std::shared_ptr<graph> clone(const graph& original);
  void destroy(handle id);
  const std::shared_ptr<graph>& operator[](handle id);

  handle add_node(graph& to, command what, std::vector<graph_edge> after);
  void remove_node(handle id);
  graph& owner_of(handle node);
  graph_node& node(handle id) { return owner_of(id).nodes.at(id); }

  handle instantiate(const graph& from, std::uint64_t flags);
  void destroy_executable(handle id);
  executable_graph& executable(handle id);

 private:
  std::map<handle, std::shared_ptr<graph>> graphs_;
  std::map<handle, graph*> owners_;  // by node
  std::map<handle, executable_graph> executables_;
};

// These refuse an edge that is there already, and one that is not.
void add_edge(graph& within, handle to, const graph_edge& edge);
void remove_edge(graph& within, handle to, handle from);

// Gives a node another command of its kind.
void change_node(graph_node& node, command what);
// Looks in child graphs too.
graph_node& node_in(executable_graph& ready, handle id);
// Changes nothing unless it succeeds.
cudaGraphExecUpdateResultInfo update(executable_graph& ready, const graph& to);

}  // namespace lanewise::sim
