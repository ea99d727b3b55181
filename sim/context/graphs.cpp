#include "sim/context/graphs.hpp"

namespace lanewise::sim {
namespace {

template <class Table>
auto& live_entry(Table& table, handle id, const char* what) {
  const auto found = table.find(id);
  require(found != table.end(), cudaErrorInvalidValue,
          "the {} was never created, or has been destroyed", what);
  return found->second;
}

// It shares nothing with the original, and keeps its handles.
command deep_copy(command what) {
  if (auto* child = std::get_if<child_graph>(&what)) {
    child->nodes = std::make_shared<graph>(*child->nodes);
    for (auto& [id, node] : child->nodes->nodes) node.what = deep_copy(node.what);
  }
  return what;
}

graph_node* find_node(graph& within, handle id) {
  if (const auto found = within.nodes.find(id); found != within.nodes.end()) return &found->second;
  for (auto& [other, node] : within.nodes) {
    const auto* child = std::get_if<child_graph>(&node.what);
    if (graph_node* found = child != nullptr ? find_node(*child->nodes, id) : nullptr) return found;
  }
  return nullptr;
}

// An update pairs the sinks in the order that they were added, and then each pair's dependencies in
// the order of their edges. Nodes at the same place in this list are such a pair.
std::vector<handle> in_pairing_order(const graph& all) {
  std::set<handle> listed;
  for (const auto& [id, node] : all.nodes) {
    for (const graph_edge& edge : node.after) listed.insert(edge.from);
  }
  std::vector<handle> order;
  for (const auto& [id, node] : all.nodes) {
    if (!listed.contains(id)) order.push_back(id);
  }
  listed.clear();
  for (std::size_t next = 0; next < order.size(); ++next) {
    for (const graph_edge& edge : all.nodes.at(order[next]).after) {
      if (listed.insert(edge.from).second) order.push_back(edge.from);
    }
  }
  return order;
}

// From each fresh node to an old one. Empty if the graphs differ in size.
std::map<handle, handle> partners_of(const graph& fresh, const graph& old) {
  const std::vector<handle> fresh_order = in_pairing_order(fresh);
  const std::vector<handle> old_order = in_pairing_order(old);
  std::map<handle, handle> partners;
  for (std::size_t i = 0; fresh_order.size() == old_order.size() && i < old_order.size(); ++i)
    partners[fresh_order[i]] = old_order[i];
  return partners;
}

// A copy or a memset of several rows must keep its size.
template <class Transfer>
bool is_reshaped(const command& old, const command& fresh) {
  if (!std::holds_alternative<Transfer>(old)) return false;
  const extent& before = std::get<Transfer>(old).size;
  const extent& after = std::get<Transfer>(fresh).size;
  return before != after && (before.has_rows() || after.has_rows());
}

cudaGraphExecUpdateResult compare_commands(const command& old, const command& fresh) {
  if (old.index() != fresh.index()) return cudaGraphExecUpdateErrorNodeTypeChanged;
  if (is_reshaped<copy>(old, fresh) || is_reshaped<fill>(old, fresh))
    return cudaGraphExecUpdateErrorParametersChanged;
  if (const auto* launch = std::get_if<kernel_launch>(&old);
      launch != nullptr &&
      launch->call.shape.cooperative != std::get<kernel_launch>(fresh).call.shape.cooperative)
    return cudaGraphExecUpdateErrorAttributesChanged;
  return cudaGraphExecUpdateSuccess;
}

cudaGraphExecUpdateResultInfo compare_shapes(const graph& old, const graph& fresh) {
  std::map<handle, handle> partners = partners_of(fresh, old);
  if (partners.size() != fresh.nodes.size() || partners.size() != old.nodes.size())
    return {cudaGraphExecUpdateErrorTopologyChanged, {}, {}};
  for (const auto& [id, node] : fresh.nodes) {
    const graph_node& partner = old.nodes.at(partners[id]);
    const auto same_edge = [&](const graph_edge& a, const graph_edge& b) {
      return partners[a.from] == b.from && a.programmatic() == b.programmatic();
    };
    auto* const at_fault = reinterpret_cast<cudaGraphNode_t>(id);
    if (!std::ranges::equal(node.after, partner.after, same_edge))
      return {cudaGraphExecUpdateErrorTopologyChanged, at_fault, {}};
    if (const auto result = compare_commands(partner.what, node.what);
        result != cudaGraphExecUpdateSuccess)
      return {result, at_fault, {}};
    const auto* child = std::get_if<child_graph>(&node.what);
    if (child == nullptr) continue;
    const auto within = compare_shapes(*std::get<child_graph>(partner.what).nodes, *child->nodes);
    if (within.result != cudaGraphExecUpdateSuccess) return within;
  }
  return {};
}

void take_commands(graph& old, const graph& fresh) {
  for (const auto& [fresh_id, old_id] : partners_of(fresh, old)) {
    graph_node& node = old.nodes.at(old_id);
    const graph_node& partner = fresh.nodes.at(fresh_id);
    node.given_at = partner.given_at;
    if (const auto* child = std::get_if<child_graph>(&node.what)) {
      take_commands(*child->nodes, *std::get<child_graph>(partner.what).nodes);
    } else {
      node.what = partner.what;
    }
  }
}

}  // namespace

std::vector<handle> graph::in_order() const {
  std::map<handle, std::size_t> unmet;
  std::multimap<handle, handle> dependents;
  std::set<handle> ready;
  for (const auto& [node_id, node] : nodes) {
    unmet[node_id] = node.after.size();
    if (node.after.empty()) ready.insert(node_id);
    for (const graph_edge& edge : node.after) dependents.emplace(edge.from, node_id);
  }
  std::vector<handle> order;
  while (!ready.empty()) {
    order.push_back(ready.extract(ready.begin()).value());
    for (auto [one, end] = dependents.equal_range(order.back()); one != end; ++one) {
      if (--unmet[one->second] == 0) ready.insert(one->second);
    }
  }
  require(order.size() == nodes.size(), cudaErrorInvalidValue, "the graph has a cycle");
  return order;
}

std::set<handle> graph::ancestry_of(const std::vector<graph_edge>& edges) const {
  std::set<handle> reached;
  for (std::vector<graph_edge> pending = edges; !pending.empty();) {
    const auto next = nodes.find(pending.back().from);
    pending.pop_back();
    if (next != nodes.end() && reached.insert(next->first).second)
      pending.insert(pending.end(), next->second.after.begin(), next->second.after.end());
  }
  return reached;
}

bool graph::frees(std::uint64_t address) const {
  return std::ranges::any_of(nodes, [=](const auto& entry) {
    const auto* freed = std::get_if<deallocation>(&entry.second.what);
    return freed != nullptr && freed->address == address;
  });
}

void graph::require_no_memory_nodes(const char* in_order_to) const {
  for (const auto& [node_id, node] : nodes) {
    require(!std::holds_alternative<allocation>(node.what) &&
                !std::holds_alternative<deallocation>(node.what),
            cudaErrorNotSupported, "a graph that allocates or frees memory cannot {}", in_order_to);
  }
}

std::shared_ptr<graph> graph_table::create() {
  const handle id = new_handle();
  return graphs_[id] = std::make_shared<graph>(id);
}

std::shared_ptr<graph> graph_table::clone(const graph& original) {
  original.require_no_memory_nodes("be cloned, or be another's child");
  std::shared_ptr<graph> made = create();
  std::map<handle, handle>& clones = made->clones;
  for (const auto& [id, node] : original.nodes) owners_[clones[id] = new_handle()] = made.get();
  for (const auto& [id, node] : original.nodes) {
    graph_node& added = made->nodes.emplace(clones[id], node).first->second;
    for (graph_edge& edge : added.after) edge.from = clones[edge.from];
    if (auto* child = std::get_if<child_graph>(&added.what)) child->nodes = clone(*child->nodes);
  }
  return made;
}

void graph_table::destroy(handle id) {
  for (const auto& [node_id, node] : (*this)[id]->nodes) {
    owners_.erase(node_id);
    const auto* child = std::get_if<child_graph>(&node.what);
    if (child != nullptr && graphs_.contains(child->nodes->id)) destroy(child->nodes->id);
  }
  graphs_.erase(id);
}

const std::shared_ptr<graph>& graph_table::operator[](handle id) {
  return live_entry(graphs_, id, "graph");
}

graph& graph_table::owner_of(handle node) { return *live_entry(owners_, node, "node"); }

handle graph_table::add_node(graph& to, command what, std::vector<graph_edge> after) {
  std::set<handle> seen;
  for (const graph_edge& edge : after) {
    require(to.nodes.contains(edge.from), cudaErrorInvalidValue,
            "a dependency is not a node of this graph");
    require(seen.insert(edge.from).second, cudaErrorInvalidValue, "a dependency is given twice");
  }
  const handle id = new_handle();
  to.nodes.try_emplace(id, std::move(what), trace_here(), std::move(after));
  owners_[id] = &to;
  return id;
}

void graph_table::remove_node(handle id) {
  graph& owner = owner_of(id);
  owner.require_no_memory_nodes("lose a node");
  owner.nodes.erase(id);
  owners_.erase(id);
  for (auto& [other, node] : owner.nodes)
    std::erase_if(node.after, [=](const graph_edge& edge) { return edge.from == id; });
}

handle graph_table::instantiate(const graph& from, std::uint64_t flags) {
  static_cast<void>(from.in_order());
  for (const auto& [id, other] : executables_) {
    if (other.copy->id == from.id) from.require_no_memory_nodes("be instantiated twice at once");
  }
  const command copied = deep_copy(child_graph{(*this)[from.id]});
  return executables_.try_emplace(new_handle(), std::get<child_graph>(copied).nodes, flags)
      .first->first;
}

executable_graph& graph_table::executable(handle id) {
  return live_entry(executables_, id, "executable graph");
}

void graph_table::destroy_executable(handle id) {
  executable(id);
  executables_.erase(id);
}

void add_edge(graph& within, handle to, const graph_edge& edge) {
  require(within.nodes.contains(to) && within.nodes.contains(edge.from) && to != edge.from,
          cudaErrorInvalidValue, "an edge must join two nodes of this graph");
  std::vector<graph_edge>& after = within.nodes.at(to).after;
  require(std::ranges::count(after, edge.from, &graph_edge::from) == 0, cudaErrorInvalidValue,
          "the graph has this edge already");
  after.push_back(edge);
}

void remove_edge(graph& within, handle to, handle from) {
  within.require_no_memory_nodes("lose an edge");
  const auto is_it = [=](const graph_edge& edge) { return edge.from == from; };
  require(within.nodes.contains(to) && std::erase_if(within.nodes.at(to).after, is_it) != 0,
          cudaErrorInvalidValue, "the graph has no such edge");
}

void change_node(graph_node& node, command what) {
  require(node.what.index() == what.index(), cudaErrorInvalidValue, "the node is of another type");
  node.what = std::move(what);
  node.given_at = trace_here();
}

graph_node& node_in(executable_graph& ready, handle id) {
  graph_node* found = find_node(*ready.copy, id);
  require(found != nullptr, cudaErrorInvalidValue,
          "the node is not of the graph that was instantiated");
  return *found;
}

cudaGraphExecUpdateResultInfo update(executable_graph& ready, const graph& to) {
  const cudaGraphExecUpdateResultInfo found = compare_shapes(*ready.copy, to);
  if (found.result == cudaGraphExecUpdateSuccess) take_commands(*ready.copy, to);
  return found;
}

}  // namespace lanewise::sim
