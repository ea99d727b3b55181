#pragma once

#include "debug/types.hpp"
#include "sim/checks/access_history.hpp"
#include "sim/checks/origins.hpp"
#include "sim/lanes.hpp"

#include <atomic>
#include <cstring>
#include <memory>
#include <set>
#include <span>

namespace lanewise::sim {

enum class memory_kind : std::uint8_t { device, managed, pinned, variable, constant, heap, shared };

// One allocation, variable or shared array: its bytes, which of them have been written, and who has
// touched them in this launch.
class storage {
 public:
  using word_origins = std::array<origin_id, page_bytes / 4>;

  struct page {
    std::atomic_flag busy;  // guards its part of everything, while blocks run in parallel
    std::unique_ptr<word_origins> origins;  // only once an undefined value is stored
    std::unique_ptr<access_history> history;
    bool saved = false;
  };

  // A page as it was, for undoing a launch.
  struct snapshot {
    storage* owner;
    std::size_t index;
    std::vector<std::byte> data;
    std::vector<std::uint8_t> defined;
    std::unique_ptr<word_origins> origins;

    void restore();
  };

  // With no `host_memory` it has zeroed bytes of its own. All start undefined.
  storage(memory_kind of_kind, std::uint64_t at, std::shared_ptr<buffer_label> named,
          std::byte* host_memory = nullptr);

  [[nodiscard]] bool holds(std::uint64_t first, std::uint64_t count) const {
    return first - address < size && count <= size - (first - address);
  }
  [[nodiscard]] bool host_visible() const {
    return kind == memory_kind::managed || kind == memory_kind::pinned;
  }
  [[nodiscard]] std::byte* data() const { return data_; }
  [[nodiscard]] page& page_at(std::uint64_t offset) { return pages_[offset / page_bytes]; }

  // For 1, 2, 4 or 8 aligned bytes.
  [[nodiscard]] undefined_bits undefined_at(std::uint64_t offset, unsigned bytes) const {
    const auto missing =
        static_cast<unsigned>(~defined_[offset / 8] >> offset % 8) & low_bits(bytes);
    return missing == 0 ? undefined_bits{}
                        : describe_missing(offset, static_cast<lane_mask>(missing));
  }

  void set_undefined(std::uint64_t offset, unsigned bytes, undefined_bits undefined) {
    defined_[offset / 8] |= static_cast<std::uint8_t>(low_bits(bytes) << offset % 8);
    if (undefined.mask != 0) mark_undefined(offset, bytes, undefined);
  }

  void set_defined(std::uint64_t offset, std::uint64_t bytes);
  // The first byte in [offset, end) that is, or is not, defined; or `end`.
  [[nodiscard]] std::uint64_t find(bool defined, std::uint64_t offset, std::uint64_t end) const;
  void copy_from(const storage& source, std::uint64_t from, std::uint64_t to, std::uint64_t bytes);

  [[nodiscard]] snapshot save(std::uint64_t offset);
  // As new, for the next block.
  void reset();
  // Gives up the memory, and stays to explain a later access.
  void release();

  const memory_kind kind;
  const std::uint64_t address;
  const std::uint64_t size;
  const std::shared_ptr<buffer_label> label;
  bool freed = false;
  bool holds_undefined_stores = false;
  // Of the kernels' stores: the widest item, and the line of the first block's first.
  unsigned widest_store = 0;
  site_id writer_site = 0;
  std::string writer_kernel;
  // What kernels have been told that it holds, and where the first such item starts.
  std::set<std::pair<const debug::type*, std::uint64_t>> item_types;

 private:
  [[nodiscard]] undefined_bits describe_missing(std::uint64_t offset, lane_mask missing) const;
  void mark_undefined(std::uint64_t offset, unsigned bytes, undefined_bits undefined);

  template <class T>
  using zeroed = std::unique_ptr<T[], void (*)(void*)>;

  zeroed<std::byte> own_data_;
  std::byte* data_;
  zeroed<std::uint8_t> defined_;  // a bit for each byte
  std::vector<page> pages_;
};

}  // namespace lanewise::sim
