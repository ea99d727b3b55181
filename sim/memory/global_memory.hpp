#pragma once

#include "sim/memory/storage.hpp"

#include <algorithm>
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
  // Makes adopted memory reachable at another address, and no longer at its own.
  void add_alias(storage& adopted);
  void free(storage& allocation, host_trace freed_at);
  // For freed memory that a graph owns. Returns false if the device is full.
  bool allocate_again(storage& allocation);

  // The allocation that holds this address or is close to it, perhaps a freed one; or null.
  [[nodiscard]] storage* near(std::uint64_t address) const;
  // The same, but null for memory that kernels cannot reach at this address.
  [[nodiscard]] storage* reachable_near(std::uint64_t address) const;
  // The live allocation that holds it, or null.
  [[nodiscard]] storage* holding(std::uint64_t address) const;
  [[nodiscard]] bool in_device_range(std::uint64_t address) const;
  [[nodiscard]] std::vector<storage*> live_allocations() const;
  [[nodiscard]] const std::vector<storage*>& host_visible() const { return host_visible_; }

  [[nodiscard]] std::uint64_t capacity() const { return capacity_; }
  [[nodiscard]] std::uint64_t used() const { return used_; }
  [[nodiscard]] std::uint64_t available() const { return capacity_ - std::min(used_, capacity_); }
  [[nodiscard]] std::uint64_t largest_ever() const { return largest_ever_; }

 private:
  // An allocation and its margins.
  struct region {
    std::uint64_t end;
    std::unique_ptr<storage> memory;
  };
  using region_map = std::map<std::uint64_t, region>;  // by where they start

  std::uint64_t find_room(std::uint64_t span);
  [[nodiscard]] region_map::const_iterator region_at(std::uint64_t address) const;

  std::uint64_t capacity_;
  std::uint64_t used_ = 0;
  std::uint64_t largest_ever_ = 0;
  std::uint64_t arena_;
  std::uint64_t next_offset_ = 0;
  region_map regions_;
  std::deque<std::uint64_t> freed_;  // oldest first
  std::vector<storage*> host_visible_;
};

}  // namespace lanewise::sim
