// Stream capture, which turns what is issued into a graph, and its rules.
#pragma once

#include "sim/context/graphs.hpp"
#include "sim/context/streams.hpp"

namespace lanewise::sim {

struct capture {
  handle id;
  std::shared_ptr<graph> into;
  handle origin;  // the stream
  cudaStreamCaptureMode mode;
  std::thread::id thread;
  bool invalidated = false;
  bool ended = false;
};

// Where a stream, or an event, stands in a capture.
struct capture_point {
  std::shared_ptr<capture> within;
  std::vector<graph_edge> after;
  bool blocking = false;
  // For giving `after` out.
  std::vector<cudaGraphNode_t> listed_nodes = {};
  std::vector<cudaGraphEdgeData> listed_data = {};

  void depend_on(const std::vector<graph_edge>& more) {
    for (const graph_edge& edge : more) {
      if (std::ranges::count(after, edge.from, &graph_edge::from) == 0) after.push_back(edge);
    }
  }
};

// A call that breaks a rule is refused, and invalidates the capture.
class capture_table {
 public:
  explicit capture_table(graph_table& graphs) : graphs_(graphs) {}

  void begin(const stream& origin, cudaStreamCaptureMode mode, std::shared_ptr<graph> into,
             std::vector<graph_edge> after);
  std::shared_ptr<graph> end(const stream& origin);
  void abandon_all();

  // Null if the stream is not capturing. Refuses the legacy stream while a blocking one is.
  capture_point* point_of(const stream& one);
  // The same, for a stream that is about to be given work.
  capture_point* point_for_work(const stream& one);

  void add(capture_point& at, command what, bool programmatic);
  // `at` is null if the event is recorded outside any capture.
  void record(handle event, const capture_point* at);
  // Returns whether a capture has taken the wait. `has_work` is of an event that is in none.
  bool wait(const stream& waiting, handle event, bool has_work);
  // Null if the event was not recorded in a capture. Refuses one whose capture is over.
  const capture_point* point_of_event(handle event);

  // For the calls that no captured stream allows, in any mode.
  void forbid_on(const stream& one, const char* why);
  void forbid_waiting_on(const stream& one);
  void forbid_waiting_on_event(handle event);
  void forbid_waiting_on_device();
  // For the calls that the calling thread's capture mode may prohibit.
  void forbid_unsafe_call();
  static cudaStreamCaptureMode& thread_mode();

  // Runs `step`. If that is refused, so is the rest of the stream's capture, if it has one.
  template <class Step>
  auto spoiling_if_refused(const stream& one, Step step) {
    try {
      return step();
    } catch (const refusal&) {
      if (const auto found = streams_.find(one.id); found != streams_.end())
        found->second.within->invalidated = true;
      throw;
    }
  }

 private:
  void forbid_implicit_dependency(const stream& one);

  graph_table& graphs_;
  std::map<handle, capture_point> streams_;
  std::map<handle, capture_point> events_;
};

}  // namespace lanewise::sim
