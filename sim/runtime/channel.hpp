// Tells the lanewise command what happens, at once, since the program may crash at any time.
#pragma once

#include "sim/device.hpp"

#include <chrono>

namespace lanewise::sim {

host_trace trace_here();

class channel {
 public:
  // With a negative descriptor it sends nothing.
  explicit channel(int descriptor) : descriptor_(descriptor) {}

  [[nodiscard]] bool open() const { return descriptor_ >= 0; }

  void kernel_registered(const std::string& name) const;
  void kernel_first_launched(const std::string& name, bool optimised, bool has_lines) const;
  // Sends the new ones, and those whose counts have changed.
  void findings(const device& gpu);
  void totals(const device& gpu) const;
  // Returns a number for `fetched`. Repeats from one place are counted.
  std::size_t refused(const std::string& call, const std::string& error, const std::string& why,
                      const host_trace& at);
  void fetched(std::size_t refusal, const char* call, const host_trace& at) const;
  // At most twice a second.
  void progress(const std::string& kernel, std::uint64_t blocks_done, std::uint64_t blocks);
  void crashed(const host_trace& at, bool on_device_memory) const;
  // The process ends now: for `why`, or with none because of a finding.
  void stopping(const std::string& why) const;

 private:
  int descriptor_;
  std::vector<std::uint64_t> counts_sent_;
  std::uint64_t total_sent_ = 0;
  std::map<std::pair<host_trace, std::string>, std::pair<std::size_t, std::uint64_t>> refusals_;
  std::chrono::steady_clock::time_point last_progress_ = std::chrono::steady_clock::now();
};

}  // namespace lanewise::sim
