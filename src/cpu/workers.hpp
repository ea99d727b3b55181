// For work whose result is the same however it is cut, and which may so be cut for the threads.
#pragma once

#include "cpu/tiles.hpp"

#include <algorithm>
#include <cstdint>

namespace lanewise::detail::on_cpu {

// How many threads would share a call that moves so many bytes.
std::int64_t workers_for(cpu on, std::int64_t bytes);

// As for_each_piece, for shares so large that even two are worth a second thread.
template <class Work>
void for_each_share(cpu on, std::int64_t shares, const Work& work) {
  if (shares == 1) return work(0);
  share_pieces(
      on, shares,
      [](const void* erased, std::int64_t share) { (*static_cast<const Work*>(erased))(share); },
      &work);
}

struct range {
  std::int64_t first;
  std::int64_t end;

  [[nodiscard]] std::int64_t size() const { return end - first; }

  // One of `shares` nearly equal parts.
  [[nodiscard]] range share(std::int64_t which, std::int64_t shares) const {
    const auto start = [&](std::int64_t part) {
      return first + size() / shares * part + std::min(part, size() % shares);
    };
    return {start(which), start(which + 1)};
  }
};

// Cuts columns into nearly equal strips that start at whole vectors. Only a lone strip can be
// narrower than `unit`.
class strip_cut {
 public:
  static constexpr std::int64_t unit = 16;

  // `widest` is two units or more.
  strip_cut(std::int64_t columns, std::int64_t widest)
      : columns_(columns), count_(divide_up(divide_up(columns, unit), widest / unit)) {}

  [[nodiscard]] std::int64_t count() const { return count_; }
  [[nodiscard]] range operator[](std::int64_t strip) const {
    const range units = range{0, columns_ / unit}.share(strip, count_);
    return {units.first * unit, strip + 1 < count_ ? units.end * unit : columns_};
  }

 private:
  std::int64_t columns_;
  std::int64_t count_;
};

}  // namespace lanewise::detail::on_cpu
