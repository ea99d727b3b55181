// A set of addresses, as a bitmap with two levels.
#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <tuple>

namespace lanewise::sim::host {

// Zeroed memory that does not come from the heap. Null if there is none.
inline void* map_pages(std::size_t bytes) {
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return pages != MAP_FAILED ? pages : nullptr;
}

// One bit stands for each granule of `GranuleBytes`. A GiB gets its bitmap when it is first needed,
// and keeps it for good, so any thread may use the set at any time, with no lock.
template <std::uint64_t GranuleBytes>
class address_set {
 public:
  [[nodiscard]] bool contains(std::uint64_t address) const {
    const word* bitmap = bitmaps_[region_of(address)].load(std::memory_order_acquire);
    if (bitmap == nullptr) [[likely]]
      return false;
    const std::uint64_t granule = address % region_bytes / GranuleBytes;
    return (bitmap[granule / 64].load(std::memory_order_relaxed) >> (granule % 64) & 1) != 0;
  }

  [[nodiscard]] bool touches(std::uint64_t address, std::size_t bytes) const {
    return !for_each_word(address, bytes, [](const word& bits, std::uint64_t mask) {
      return (bits.load(std::memory_order_relaxed) & mask) == 0;
    });
  }

  // False if memory ran out.
  [[nodiscard]] bool insert(std::uint64_t address, std::size_t bytes) {
    const std::uint64_t end = end_of(address, bytes);
    for (std::uint64_t at = address; at < end; at = next_multiple(at, region_bytes)) {
      if (!make_bitmap(bitmaps_[region_of(at)])) return false;
    }
    return for_each_word(address, bytes, [](word& bits, std::uint64_t mask) {
      bits.fetch_or(mask, std::memory_order_relaxed);
      return true;
    });
  }

  void erase(std::uint64_t address, std::size_t bytes) {
    std::ignore = for_each_word(address, bytes, [](word& bits, std::uint64_t mask) {
      bits.fetch_and(~mask, std::memory_order_relaxed);
      return true;
    });
  }

 private:
  using word = std::atomic<std::uint64_t>;

  static constexpr std::uint64_t space_bytes = std::uint64_t{1} << 48;
  static constexpr std::uint64_t region_bytes = std::uint64_t{1} << 30;
  static constexpr std::uint64_t bytes_per_word = 64 * GranuleBytes;

  static std::uint64_t region_of(std::uint64_t address) {
    return address % space_bytes / region_bytes;
  }

  static std::uint64_t end_of(std::uint64_t address, std::size_t bytes) {
    return address < space_bytes ? address + std::min(bytes, space_bytes - address) : address;
  }

  static std::uint64_t next_multiple(std::uint64_t address, std::uint64_t step) {
    return (address / step + 1) * step;
  }

  static bool make_bitmap(std::atomic<word*>& slot) {
    constexpr std::size_t bitmap_bytes = region_bytes / bytes_per_word * sizeof(word);
    word* present = slot.load(std::memory_order_acquire);
    if (present != nullptr) return true;
    auto* fresh = static_cast<word*>(map_pages(bitmap_bytes));
    if (fresh == nullptr) return false;
    if (!slot.compare_exchange_strong(present, fresh)) munmap(fresh, bitmap_bytes);
    return true;
  }

  // Visits the words that exist, each with a mask of the range's granules, until one gives false.
  template <class Visit>
  [[nodiscard]] bool for_each_word(std::uint64_t address, std::size_t bytes, Visit visit) const {
    constexpr std::uint64_t all = ~std::uint64_t{0};
    const std::uint64_t end = end_of(address, bytes);
    for (std::uint64_t at = address, next = 0; at < end; at = next) {
      word* bitmap = bitmaps_[region_of(at)].load(std::memory_order_acquire);
      next = std::min(end, next_multiple(at, bitmap != nullptr ? bytes_per_word : region_bytes));
      if (bitmap == nullptr) continue;
      const std::uint64_t from_first = all << (at / GranuleBytes % 64);
      const std::uint64_t up_to_last = all >> (63 - (next - 1) / GranuleBytes % 64);
      if (!visit(bitmap[at % region_bytes / bytes_per_word], from_first & up_to_last)) return false;
    }
    return true;
  }

  std::array<std::atomic<word*>, space_bytes / region_bytes> bitmaps_{};
};

}  // namespace lanewise::sim::host
