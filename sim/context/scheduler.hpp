// Runs submissions. Each runs as soon as it can, mostly within the call that issues it: races are
// found from the clocks, so the schedule does not matter. Only a kernel that polls memory, a host
// function that blocks, and whatever depends on those, are left for later.
#pragma once

#include "sim/context/host_memory.hpp"
#include "sim/context/host_threads.hpp"
#include "sim/context/repeats.hpp"
#include "sim/context/reporter.hpp"
#include "sim/context/submission.hpp"

#include <condition_variable>
#include <list>

namespace lanewise::sim {

// Callers hold `mutex`. The functions that wait give it up meanwhile.
class scheduler {
 public:
  scheduler(std::mutex& mutex, device& gpu, host_memory& host, reporter& reports)
      : mutex_(mutex), gpu_(gpu), host_(host), reports_(reports), repeats_(gpu) {}

  void submit(const submission_pointer& added);
  [[nodiscard]] bool idle() const { return pending_.empty(); }
  [[nodiscard]] std::vector<dependency> all_pending() const;

  // Waits until all are done. Ends the process if they never can be.
  void wait_for(const std::vector<dependency>& awaited);
  // Gives each pending submission a turn.
  void advance(bool awaiting);
  // Call it before returning to the program.
  void catch_up();
  void forget_repeats() { repeats_.clear(); }

  // Every call fails once a kernel has crashed.
  cudaError_t fatal_error = cudaSuccess;

 private:
  struct entry {
    submission_pointer issued;
    std::shared_ptr<accessor_label> label = nullptr;
    std::optional<vector_clock> after_primary = {};
    std::unique_ptr<grid> kernel = nullptr;
    unsigned times_looping = 0;
  };

  void take_turn(entry& one, bool awaiting);
  void start(entry& one);
  void start_kernel(entry& one, const kernel_call& call);
  void run_kernel(entry& one, bool awaiting);
  void watch(const std::set<storage*>& host_buffers, const accessor_label& toucher);
  void complete_kernel(const entry& one, bool waited_before_dependents);
  void start_host_function(const entry& one);
  void allocate(const entry& one, const allocation& what);
  void deallocate(const entry& one, const deallocation& what);
  void complete(submission& finished, const accessor_label* label);
  [[nodiscard]] entry* stuck_kernel();
  [[nodiscard]] bool program_has_other_threads() const;
  [[noreturn]] void run_in_background();

  std::mutex& mutex_;
  device& gpu_;
  host_memory& host_;
  reporter& reports_;
  repeat_cache repeats_;
  std::list<entry> pending_;  // in the order of issue
  std::condition_variable_any changed_;
  submission_pointer host_function_just_started_;
  unsigned host_functions_running_ = 0;
  unsigned waiters_ = 0;
  bool has_background_thread_ = false;
};

}  // namespace lanewise::sim
