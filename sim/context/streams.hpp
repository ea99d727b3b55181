// Streams and events, and the dependencies that they stand for.
#pragma once

#include "sim/context/issue_log.hpp"
#include "sim/context/scheduler.hpp"

#include <thread>

namespace lanewise::sim {

// As cudaStreamLegacy and cudaStreamPerThread.
inline constexpr handle legacy_stream = 1;
inline constexpr handle per_thread_stream = 2;

struct stream {
  handle id;
  issuer::stream_kind kind;
  int priority = 0;
  issue_log issued = {};
};

struct stream_event {
  bool keeps_time;
  issue_log recorded = {};
};

class stream_table {
 public:
  stream_table(device& gpu, host_threads& threads, scheduler& work)
      : gpu_(gpu), threads_(threads), work_(work) {}

  // These refuse a handle that is not a live one.
  stream& operator[](handle id);
  stream_event& event(handle id);

  handle create(bool blocking, int priority);
  void destroy(handle id);
  handle create_event(bool keeps_time);
  void destroy_event(handle id);
  void destroy_all();

  // What the calling thread's next submission in the stream would wait for.
  std::vector<dependency> tail_of(const stream& one, dependency::kind own = dependency::kind::full);
  std::vector<dependency> tail_of(const stream_event& one);
  std::vector<dependency> tails_of_all();

  // `made.after` holds any dependencies beyond the stream's.
  submission_pointer issue(stream& into, submission made,
                           dependency::kind own = dependency::kind::full);
  // For a submission that belongs to the stream and is not in its order, such as a graph's node.
  submission_pointer issue_beside(const stream& into, submission made);

 private:
  void note_calling_thread();

  device& gpu_;
  host_threads& threads_;
  scheduler& work_;
  std::map<handle, stream> streams_;
  std::map<handle, stream_event> events_;
  handle legacy_ = 0;
  // These stand for the work of destroyed streams, by their kind.
  std::map<issuer::stream_kind, submission_pointer> left_behind_;
  std::thread::id first_thread_;
  bool has_met_second_thread_ = false;
};

}  // namespace lanewise::sim
