// Scratch for a device that has no memory pools.
//
// There only cudaFree gives memory back, and it waits for the whole device. So a block is kept, and
// lent again to the stream that first had it, whose order keeps one call's work from the next's.
// No block is ever freed: nothing says when a stream is gone, or that a reset has freed it already.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <mutex>
#include <vector>

namespace lanewise::detail {

class scratch_cache {
 public:
  // The stream's smallest idle block that is large enough, or null.
  void* lend(unsigned long long stream_id, std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find_if(blocks_, [&](const block& one) {
      return one.stream_id == stream_id && !one.lent && one.bytes >= bytes;
    });
    if (found == blocks_.end()) return nullptr;
    found->lent = true;
    return found->memory;
  }

  // Null if the cache would then hold more than `most_bytes`, or if `allocate` gives null.
  template <class Allocate>
  void* lend_new(unsigned long long stream_id, std::size_t bytes, std::size_t most_bytes,
                 Allocate allocate) {
    // Powers of two, so that a stream whose calls grow leaves few blocks behind.
    const std::size_t rounded = std::bit_ceil(std::max(bytes, least_block_bytes));
    const std::scoped_lock lock(mutex_);
    if (held_bytes_ + rounded > most_bytes) return nullptr;
    void* memory = allocate(rounded);
    if (memory == nullptr) return nullptr;
    held_bytes_ += rounded;
    blocks_.insert(std::ranges::upper_bound(blocks_, rounded, {}, &block::bytes),
                   {memory, rounded, stream_id, true});
    return memory;
  }

  // Once all the work that uses it has been queued. Returns false if the cache did not lend it.
  bool take_back(void* memory) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find_if(
        blocks_, [&](const block& one) { return one.lent && one.memory == memory; });
    if (found == blocks_.end()) return false;
    found->lent = false;
    return true;
  }

 private:
  // Bounds the number of blocks, which are searched one by one.
  static constexpr std::size_t least_block_bytes = std::size_t{64} << 10;

  struct block {
    void* memory;
    std::size_t bytes;
    unsigned long long stream_id;
    bool lent;
  };

  std::mutex mutex_;
  std::vector<block> blocks_;  // smallest first
  std::size_t held_bytes_ = 0;
};

}  // namespace lanewise::detail
