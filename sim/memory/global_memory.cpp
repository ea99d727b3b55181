#include "sim/memory/global_memory.hpp"

#include "sim/failure.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <utility>

namespace lanewise::sim {
namespace {

constexpr std::uint64_t arena_bytes = std::uint64_t{1} << 44;
constexpr std::uint64_t gap_bytes = std::uint64_t{64} << 20;
constexpr std::size_t most_freed_remembered = 50'000;
constexpr std::array unwritten_word{std::byte{0xc3}, std::byte{0xa5}, std::byte{0xf4},
                                    std::byte{0x7f}};  // a NaN

void* map(void* at, std::uint64_t bytes, int protection) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (at != nullptr ? MAP_FIXED : 0);
  void* mapped = mmap(at, bytes, protection, flags, -1, 0);
  if (mapped == MAP_FAILED)
    throw cannot_simulate("the host refused address space for the simulated device");
  return mapped;
}

}  // namespace

global_memory::global_memory(std::uint64_t capacity)
    : capacity_(capacity), arena_(static_cast<std::byte*>(map(nullptr, arena_bytes, PROT_NONE))) {
  next_offset_ = gap_bytes;
}

global_memory::~global_memory() { munmap(arena_, arena_bytes); }

std::uint64_t global_memory::find_room(std::uint64_t bytes) {
  const std::uint64_t span = (bytes / gap_bytes + 2) * gap_bytes;
  const auto base = reinterpret_cast<std::uint64_t>(arena_);
  for (int laps = 0; laps < 2;) {
    if (next_offset_ + span > arena_bytes) {
      next_offset_ = gap_bytes;
      ++laps;
    }
    const auto next = by_address_.lower_bound(base + next_offset_);
    if (next == by_address_.end() || next->first >= base + next_offset_ + span) {
      return std::exchange(next_offset_, next_offset_ + span);
    }
    next_offset_ = next->first - base + (next->second->size / gap_bytes + 2) * gap_bytes;
  }
  throw cannot_simulate("the program holds too many allocations at once");
}

storage* global_memory::allocate(memory_kind kind, buffer_label label) {
  const std::uint64_t bytes = label.bytes;
  if (bytes > capacity_ - used_) return nullptr;
  std::byte* address = arena_ + find_room(bytes);
  const bool on_host = kind == memory_kind::managed || kind == memory_kind::pinned;
  if (on_host) {
    map(address, bytes + 1, PROT_READ | PROT_WRITE);
    for (std::uint64_t i = 0; i < bytes; ++i) address[i] = unwritten_word[i % 4];
  }
  const auto number = reinterpret_cast<std::uint64_t>(address);
  auto& made = by_address_[number] = std::make_unique<storage>(
      kind, number, std::make_shared<buffer_label>(std::move(label)), on_host ? address : nullptr);
  used_ += bytes;
  if (on_host) host_visible_.push_back(made.get());
  return made.get();
}

storage& global_memory::adopt(std::byte* host_memory, buffer_label label) {
  const auto number = reinterpret_cast<std::uint64_t>(host_memory);
  auto& made = by_address_[number] = std::make_unique<storage>(
      memory_kind::pinned, number, std::make_shared<buffer_label>(std::move(label)), host_memory);
  made->set_defined(0, made->size);
  return *made;
}

void global_memory::free(storage& allocation, host_trace freed_at) {
  const std::uint64_t address = allocation.address;
  if (!in_device_range(address)) {
    by_address_.erase(address);
    return;
  }
  if (allocation.host_visible()) map(allocation.data(), allocation.size + 1, PROT_NONE);
  std::erase(host_visible_, &allocation);
  used_ -= allocation.size;
  allocation.label->freed_at = std::move(freed_at);
  allocation.release();
  freed_.push_back(address);
  if (freed_.size() > most_freed_remembered) {
    by_address_.erase(freed_.front());
    freed_.pop_front();
  }
}

void global_memory::free_allocations() {
  std::vector<storage*> live;
  for (const auto& [address, one] : by_address_) {
    if (!one->freed && !one->label->allocated_at.empty()) live.push_back(one.get());
  }
  for (storage* one : live) free(*one, {});
}

storage* global_memory::near(std::uint64_t address) const {
  const std::uint64_t reach = in_device_range(address) ? gap_bytes / 2 : 0;
  const auto after = by_address_.upper_bound(address + reach);
  if (after == by_address_.begin()) return nullptr;
  storage* found = std::prev(after)->second.get();
  return address < found->address + found->size + reach ? found : nullptr;
}

bool global_memory::in_device_range(std::uint64_t address) const {
  return address - reinterpret_cast<std::uint64_t>(arena_) < arena_bytes;
}

void global_memory::notice_host_writes() {
  for (storage* one : host_visible_) {
    for (std::uint64_t byte = one->find(false, 0, one->size); byte < one->size;) {
      const std::uint64_t word = byte - byte % 4;
      const std::uint64_t end = std::min(word + 4, one->size);
      const auto changed = [&](std::uint64_t at) {
        return one->undefined_at(at, 1).mask != 0 && one->data()[at] != unwritten_word[at % 4];
      };
      while (byte < end && !changed(byte)) ++byte;
      if (byte < end) one->set_defined(word, end - word);
      byte = one->find(false, end, one->size);
    }
  }
}

}  // namespace lanewise::sim
