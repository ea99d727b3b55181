#include "sim/memory/global_memory.hpp"

#include "sim/failure.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <utility>

namespace lanewise::sim {
namespace {

constexpr std::uint64_t arena_bytes = std::uint64_t{1} << 44;
constexpr std::uint64_t margin_unit = std::uint64_t{32} << 20;
constexpr std::size_t most_freed_remembered = 50'000;

// At least the buffer's own size, so that an index that has overflowed to a negative one is still
// known to be of this buffer.
std::uint64_t margin_for(std::uint64_t bytes) { return (bytes / margin_unit + 1) * margin_unit; }

// Anywhere, if `at` is 0.
std::byte* map(std::uint64_t at, std::uint64_t bytes, int protection) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (at != 0 ? MAP_FIXED : 0);
  void* mapped = mmap(reinterpret_cast<void*>(at), bytes, protection, flags, -1, 0);
  if (mapped == MAP_FAILED) {
    throw cannot_simulate(
        "the host refused address space for the simulated device, which reserves 16 TiB");
  }
  return static_cast<std::byte*>(mapped);
}

}  // namespace

global_memory::global_memory(std::uint64_t capacity)
    : capacity_(capacity),
      arena_(reinterpret_cast<std::uint64_t>(map(0, arena_bytes, PROT_NONE))) {}

global_memory::~global_memory() { munmap(reinterpret_cast<void*>(arena_), arena_bytes); }

std::uint64_t global_memory::find_room(std::uint64_t span) {
  for (int laps = 0; laps < 2 && span <= arena_bytes;) {
    if (next_offset_ + span > arena_bytes) {
      next_offset_ = 0;
      ++laps;
    }
    const auto next = regions_.lower_bound(arena_ + next_offset_);
    if (next == regions_.end() || next->first >= arena_ + next_offset_ + span)
      return arena_ + std::exchange(next_offset_, next_offset_ + span);
    next_offset_ = next->second.end - arena_;
  }
  throw cannot_simulate("the program holds too many allocations at once");
}

storage* global_memory::allocate(memory_kind kind, buffer_label label) {
  const std::uint64_t bytes = label.bytes;
  if (bytes > available()) return nullptr;
  const std::uint64_t margin = margin_for(bytes);
  const std::uint64_t start = find_room(3 * margin);
  const std::uint64_t address = start + margin;
  label.address = address;
  const bool on_host = kind == memory_kind::managed || kind == memory_kind::pinned;
  auto made = std::make_unique<storage>(
      kind, address, std::make_shared<buffer_label>(std::move(label)),
      on_host ? map(address, bytes + 1, PROT_READ | PROT_WRITE) : nullptr);
  if (on_host) {
    made->fill_with_pattern(address, bytes);
    host_visible_.push_back(made.get());
  }
  used_ += bytes;
  largest_ever_ = std::max(largest_ever_, bytes);
  return (regions_[start] = {start + 3 * margin, std::move(made)}).memory.get();
}

storage& global_memory::adopt(std::byte* host_memory, buffer_label label) {
  const auto address = label.address = reinterpret_cast<std::uint64_t>(host_memory);
  auto made = std::make_unique<storage>(
      memory_kind::pinned, address, std::make_shared<buffer_label>(std::move(label)), host_memory);
  made->set_defined(address, made->size);
  host_visible_.push_back(made.get());
  return *(regions_[address] = {made->end(), std::move(made)}).memory;
}

void global_memory::add_alias(storage& adopted) {
  const std::uint64_t margin = margin_for(adopted.size);
  const std::uint64_t start = find_room(3 * margin);
  const auto label = std::make_shared<buffer_label>(*adopted.label);
  label->address = start + margin + adopted.address % page_bytes;
  auto made = std::make_unique<storage>(memory_kind::pinned, label->address, label,
                                        adopted.data_at(adopted.address));
  made->set_defined(made->address, made->size);
  adopted.alias = host_visible_.emplace_back(made.get());
  used_ += made->size;
  regions_[start] = {start + 3 * margin, std::move(made)};
}

void global_memory::free(storage& allocation, host_trace freed_at) {
  std::erase(host_visible_, &allocation);
  if (!in_device_range(allocation.address)) {
    regions_.erase(region_at(allocation.address));
    return;
  }
  if (allocation.host_visible()) {
    const std::uint64_t first = page_of(allocation.address);
    map(first, allocation.end() + 1 - first, PROT_NONE);
  }
  used_ -= allocation.size;
  allocation.label->freed_at = std::move(freed_at);
  allocation.release();
  if (allocation.owned_by_graph) return;
  freed_.push_back(allocation.address);
  if (freed_.size() > most_freed_remembered) {
    regions_.erase(region_at(freed_.front()));
    freed_.pop_front();
  }
}

bool global_memory::allocate_again(storage& allocation) {
  if (allocation.size > available()) return false;
  used_ += allocation.size;
  allocation.revive();
  return true;
}

global_memory::region_map::const_iterator global_memory::region_at(std::uint64_t address) const {
  const auto after = regions_.upper_bound(address);
  if (after == regions_.begin() || address >= std::prev(after)->second.end) return regions_.end();
  return std::prev(after);
}

storage* global_memory::near(std::uint64_t address) const {
  const auto found = region_at(address);
  return found == regions_.end() ? nullptr : found->second.memory.get();
}

storage* global_memory::reachable_near(std::uint64_t address) const {
  storage* found = near(address);
  return found != nullptr && found->alias == nullptr ? found : nullptr;
}

storage* global_memory::holding(std::uint64_t address) const {
  storage* found = near(address);
  return found != nullptr && !found->freed && found->holds(address, 1) ? found : nullptr;
}

bool global_memory::in_device_range(std::uint64_t address) const {
  return address - arena_ < arena_bytes;
}

std::vector<storage*> global_memory::live_allocations() const {
  std::vector<storage*> live;
  for (const auto& [start, one] : regions_) {
    if (!one.memory->freed) live.push_back(one.memory.get());
  }
  return live;
}

}  // namespace lanewise::sim
