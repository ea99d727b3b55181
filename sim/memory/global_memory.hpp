#pragma once

#include "sim/memory/storage.hpp"

#include <deque>
#include <map>

namespace lanewise::sim {

// Every allocation that a kernel can reach. They lie far apart, in addresses that are not soon used
// again, and that the host cannot touch unless the memory is managed or pinned.
class global_memory {
 public:
  explicit global_memory(std::uint64_t capacity);
  ~global_memory();
  global_memory(const global_memory&) = delete;
  global_memory& operator=(const global_memory&) = delete;

  // Null if the device is full.
  storage* allocate(memory_kind kind, buffer_label label);
  // Makes the host's own memory reachable.
  storage& adopt(std::byte* host_memory, buffer_label label);
  void free(storage& allocation, host_trace freed_at);
  void free_allocations();

  // The allocation that holds this address or is close to it, perhaps a freed one; or null.
  [[nodiscard]] storage* near(std::uint64_t address) const;
  [[nodiscard]] bool in_device_range(std::uint64_t address) const;

  // The host's stores cannot be watched. New host-visible memory holds a pattern, and a word that
  // no longer does has been written.
  void notice_host_writes();
  [[nodiscard]] const std::vector<storage*>& host_visible() const { return host_visible_; }

  [[nodiscard]] std::uint64_t capacity() const { return capacity_; }
  [[nodiscard]] std::uint64_t used() const { return used_; }

 private:
  std::uint64_t find_room(std::uint64_t bytes);

  std::uint64_t capacity_;
  std::uint64_t used_ = 0;
  std::byte* arena_;
  std::uint64_t next_offset_ = 0;
  std::map<std::uint64_t, std::unique_ptr<storage>> by_address_;
  std::deque<std::uint64_t> freed_;  // oldest first
  std::vector<storage*> host_visible_;
};

}  // namespace lanewise::sim
