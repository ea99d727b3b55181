// What has been issued to a stream, or recorded in an event, as far as each host thread can count
// on it. That another thread's call came first in this run orders nothing, unless the program's own
// locks make it so.
#pragma once

#include "sim/context/host_threads.hpp"
#include "sim/context/submission.hpp"

namespace lanewise::sim {

class issue_log {
 public:
  // Each of a thread's submissions must stand for its earlier ones.
  void add(const host_thread& by, submission_pointer issued);
  // Adds what the thread's next submission must wait for.
  void list(const host_thread& next, std::vector<dependency>& after,
            dependency::kind how = dependency::kind::full) const;
  void list_all(std::vector<dependency>& after) const;
  // Null if there is none.
  [[nodiscard]] submission_pointer last() const {
    return entries_.empty() ? nullptr : entries_.back().last;
  }

 private:
  // What one thread has issued between two of its releases. Others know of all of it, or of none.
  struct entry {
    const host_thread* by;
    std::uint64_t releases;
    command_epoch first_issued;
    submission_pointer last;
  };

  std::vector<entry> entries_;  // by their last submissions
};

}  // namespace lanewise::sim
