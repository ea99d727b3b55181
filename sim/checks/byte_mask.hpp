#pragma once

#include "sim/checks/access.hpp"

#include <algorithm>

namespace lanewise::sim {

// Some of a page's bytes.
class byte_mask {
 public:
  byte_mask() = default;
  byte_mask(std::size_t first, std::size_t count) { add(first, count); }

  // Calls `action` with the index of each word that holds some of the bytes, and their bits in it.
  template <class Action>
  static void for_each_word(std::size_t first, std::size_t count, Action action) {
    for (const std::size_t end = first + count; first < end; first += 64 - first % 64)
      action(first / 64, low_bits(static_cast<unsigned>(std::min<std::size_t>(end - first, 64)))
                             << first % 64);
  }

  [[nodiscard]] std::uint64_t& word(std::size_t index) { return words_[index]; }

  void add(std::size_t first, std::size_t count) {
    for_each_word(first, count,
                  [this](std::size_t index, std::uint64_t bits) { words_[index] |= bits; });
  }

  void add(const byte_mask& more) {
    for (std::size_t i = 0; i < words_.size(); ++i) words_[i] |= more.words_[i];
  }

  // Returns whether any are left.
  bool remove(const byte_mask& others) {
    std::uint64_t left = 0;
    for (std::size_t i = 0; i < words_.size(); ++i) left |= words_[i] &= ~others.words_[i];
    return left != 0;
  }

  // The first of these bytes that it has, or the end of them.
  [[nodiscard]] std::size_t find(std::size_t first, std::size_t count) const {
    const std::size_t end = first + count;
    for (; first < end; first += 64 - first % 64) {
      if (const std::uint64_t bits = words_[first / 64] >> first % 64; bits != 0)
        return std::min(first + static_cast<std::size_t>(std::countr_zero(bits)), end);
    }
    return end;
  }

 private:
  std::array<std::uint64_t, page_bytes / 64> words_{};
};

}  // namespace lanewise::sim
