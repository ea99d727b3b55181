#include "sim/context/replay.hpp"

#include "sim/context/copies.hpp"

namespace lanewise::sim {
namespace {

class graph_replay {
 public:
  graph_replay(context& state, const stream& into) : state_(state), into_(into) {}

  // Returns what the end of the graph must wait for.
  std::vector<dependency> issue_graph(const graph& all, const std::vector<dependency>& before) {
    std::map<handle, submission_pointer> issued;
    std::vector<dependency> whole = before;
    for (const handle id : all.in_order()) {
      const graph_node& node = all.nodes.at(id);
      std::vector<dependency> after = node.after.empty() ? before : std::vector<dependency>();
      for (const graph_edge& edge : node.after) {
        after.push_back({issued[edge.from], edge.programmatic() ? dependency::kind::programmatic
                                                                : dependency::kind::full});
      }
      whole.push_back({issued[id] = issue(node, std::move(after))});
    }
    return whole;
  }

 private:
  submission_pointer issue(const graph_node& node, std::vector<dependency> after) {
    const auto mark = [&](std::vector<dependency> awaited) {
      return state_.streams.issue_beside(into_, {marker{}, std::move(awaited)});
    };
    if (!node.enabled) return mark(std::move(after));
    if (const auto* what = std::get_if<copy>(&node.what);
        what != nullptr && !host_buffers_exist(state_, *what, node.given_at))
      return mark(std::move(after));
    if (const auto* child = std::get_if<child_graph>(&node.what))
      return mark(issue_graph(*child->nodes, {{mark(std::move(after))}}));
    if (const auto* wait = std::get_if<event_wait>(&node.what)) {
      state_.streams.event(wait->event).recorded.list(state_.threads.current(), after);
      return mark(std::move(after));
    }
    if (const auto* record = std::get_if<event_record>(&node.what)) {
      submission_pointer reached = mark(std::move(after));
      state_.streams.event(record->event).recorded.add(state_.threads.current(), reached);
      return reached;
    }
    return state_.streams.issue_beside(into_,
                                       {node.what, std::move(after), node.given_at, {}, true});
  }

  context& state_;
  const stream& into_;
};

// What the last launch allocated and has not freed.
std::vector<deallocation> still_allocated(context& state, const graph& all) {
  std::set<std::uint64_t> addresses;
  for (const auto& [id, node] : all.nodes) {
    if (const auto* made = std::get_if<allocation>(&node.what)) addresses.insert(made->address);
  }
  for (const auto& [id, node] : all.nodes) {
    if (const auto* freed = std::get_if<deallocation>(&node.what)) addresses.erase(freed->address);
  }
  std::vector<deallocation> live;
  for (const std::uint64_t address : addresses) {
    if (state.gpu.memory.holding(address) != nullptr) live.push_back({address});
  }
  return live;
}

}  // namespace

void launch_graph(context& state, handle executable, handle stream) {
  executable_graph& ready = state.graphs.executable(executable);
  sim::stream& into = state.streams[stream];
  state.captures.forbid_on(into, "a graph's launch cannot be captured; add it as a child graph");
  if (const auto stale = std::exchange(ready.stale, std::nullopt))
    state.reports.refused("cudaGraphExecUpdate", true, stale->why, stale->at);

  const std::vector<deallocation> left = still_allocated(state, *ready.copy);
  const bool frees_first = (ready.flags & cudaGraphInstantiateFlagAutoFreeOnLaunch) != 0;
  require(left.empty() || frees_first || !state.work.idle(), cudaErrorInvalidValue,
          "what the graph allocated last time has not been freed");
  host_thread& thread = state.threads.current();
  std::vector<dependency> earlier_launches;
  ready.launches.list(thread, earlier_launches);
  submission_pointer begun = state.streams.issue(into, {marker{}, std::move(earlier_launches)});
  for (const deallocation& one : left) {
    if (frees_first) begun = state.submit(stream, {one});
  }
  std::vector<dependency> whole = graph_replay(state, into).issue_graph(*ready.copy, {{begun}});
  ready.launches.add(thread, state.streams.issue(into, {marker{}, std::move(whole)}));
  state.threads.tick(thread);
}

}  // namespace lanewise::sim
