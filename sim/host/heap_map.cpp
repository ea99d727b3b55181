#include "sim/host/heap_map.hpp"

#include "sim/host/address_set.hpp"

#include <pthread.h>
#include <sched.h>

#include <map>
#include <memory_resource>
#include <mutex>

namespace lanewise::sim::host {
namespace {

// For nodes of one size. They lie apart from the heap, where the program's overruns would hit them.
class node_pool final : public std::pmr::memory_resource {
  void* do_allocate(std::size_t bytes, std::size_t /*alignment*/) override {
    if (first_free_ == nullptr) grow(bytes);
    void* node = first_free_;
    first_free_ = *static_cast<void**>(node);
    return node;
  }

  void do_deallocate(void* node, std::size_t /*bytes*/, std::size_t /*alignment*/) override {
    *static_cast<void**>(node) = first_free_;
    first_free_ = node;
  }

  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
    return this == &other;
  }

  void grow(std::size_t node_bytes) {
    constexpr std::size_t chunk_bytes = 1 << 16;
    auto* chunk = static_cast<std::byte*>(map_pages(chunk_bytes));
    if (chunk == nullptr) throw std::bad_alloc();
    for (std::size_t node = chunk_bytes / node_bytes; node-- > 0;)
      do_deallocate(chunk + node * node_bytes, node_bytes, 0);
  }

  void* first_free_ = nullptr;
};

struct spin_lock {
  void lock() {
    while (is_held.exchange(true, std::memory_order_acquire)) sched_yield();
  }
  void unlock() { is_held.store(false, std::memory_order_release); }

  std::atomic<bool> is_held = false;
};

struct shard {
  std::optional<heap_block> remove(std::uint64_t address) {
    const std::scoped_lock held(lock);
    const auto node = blocks.extract(address);
    return node ? std::optional(node.mapped()) : std::nullopt;
  }

  std::optional<heap_block> holding(std::uint64_t address) {
    const std::scoped_lock held(lock);
    const auto after = blocks.upper_bound(address);
    if (after == blocks.begin()) return std::nullopt;
    const heap_block& block = std::prev(after)->second;
    const bool holds = address == block.address || address - block.address < block.bytes;
    return holds ? std::optional(block) : std::nullopt;
  }

  spin_lock lock;
  node_pool pool;
  std::pmr::map<std::uint64_t, heap_block> blocks{&pool};
};

// Small blocks are shared out by the stripe in which they start, so that threads seldom meet and
// trees stay shallow. One that is no longer than a stripe ends in that stripe or the next.
constexpr std::uint64_t stripe_bytes = 1 << 16;
constexpr std::size_t small_shard_count = 61;

using shard_array = std::array<shard, small_shard_count + 1>;
alignas(shard_array) constinit std::byte shard_storage[sizeof(shard_array)];
constinit shard_array* shards = nullptr;

// No allocator puts two blocks within 8 bytes.
constinit address_set<8> block_starts;

shard& small_blocks_at(std::uint64_t address) {
  return (*shards)[address / stripe_bytes % small_shard_count];
}

shard& large_blocks() { return shards->back(); }

// After a fork, the thread that was changing a shard is gone. To forget its blocks is safe.
void forget_busy_shards() {
  for (shard& one : *shards) {
    if (one.lock.is_held) std::construct_at(&one);
  }
}

}  // namespace

void start_heap_map() {
  shards = new (shard_storage) shard_array;
  pthread_atfork(nullptr, nullptr, forget_busy_shards);
}

void add_block(const heap_block& block) {
  if (!block_starts.insert(block.address, 1)) return;
  shard& home = block.bytes > stripe_bytes ? large_blocks() : small_blocks_at(block.address);
  try {
    const std::scoped_lock held(home.lock);
    home.blocks.insert_or_assign(block.address, block);
  } catch (const std::bad_alloc&) {
    block_starts.erase(block.address, 1);
  }
}

std::optional<heap_block> remove_block(std::uint64_t address) {
  if (!block_starts.contains(address)) return std::nullopt;
  block_starts.erase(address, 1);
  if (const auto small = small_blocks_at(address).remove(address)) return small;
  return large_blocks().remove(address);
}

std::optional<heap_block> block_holding(std::uint64_t address) {
  for (shard* one :
       {&small_blocks_at(address), &small_blocks_at(address - stripe_bytes), &large_blocks()}) {
    if (const auto found = one->holding(address)) return found;
  }
  return std::nullopt;
}

}  // namespace lanewise::sim::host
