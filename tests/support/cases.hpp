// Seeded sizes, shapes and data.
#pragma once

#include <lanewise/shape.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <functional>
#include <numeric>
#include <optional>
#include <random>
#include <sstream>
#include <vector>

namespace lanewise::test {

template <std::size_t Bytes, class Unit = std::uint8_t>
struct blob {
  Unit units[Bytes / sizeof(Unit)];
};

inline std::vector<std::int64_t> sizes_around(std::initializer_list<std::int64_t> boundaries) {
  std::vector<std::int64_t> sizes;
  for (const std::int64_t boundary : boundaries) {
    for (const std::int64_t size : {boundary - 1, boundary, boundary + 1}) {
      if (size >= 0) sizes.push_back(size);
    }
  }
  return sizes;
}

// A shape and an axis of it, with the split worked out independently of the library.
struct axis_case {
  std::vector<std::int64_t> extents;
  std::optional<std::int64_t> axis;

  [[nodiscard]] auto axis_begin() const {
    return extents.begin() + (axis ? (*axis + std::ssize(extents)) % std::ssize(extents) : 0);
  }
  [[nodiscard]] auto axis_end() const { return axis ? axis_begin() + 1 : extents.end(); }
  [[nodiscard]] std::int64_t outer() const { return product(extents.begin(), axis_begin()); }
  [[nodiscard]] std::int64_t length() const { return product(axis_begin(), axis_end()); }
  [[nodiscard]] std::int64_t inner() const { return product(axis_end(), extents.end()); }
  [[nodiscard]] std::int64_t size() const { return product(extents.begin(), extents.end()); }

  [[nodiscard]] std::vector<std::int64_t> with_axis_as(
      const std::vector<std::int64_t>& middle) const {
    std::vector<std::int64_t> result(extents.begin(), axis_begin());
    result.insert(result.end(), middle.begin(), middle.end());
    result.insert(result.end(), axis_end(), extents.end());
    return result;
  }

  friend std::ostream& operator<<(std::ostream& text, const axis_case& one) {
    text << "shape";
    for (const std::int64_t extent : one.extents) text << ' ' << extent;
    return one.axis ? text << ", axis " << *one.axis : text;
  }

 private:
  static std::int64_t product(auto first, auto last) {
    return std::accumulate(first, last, std::int64_t{1}, std::multiplies{});
  }
};

class generator {
 public:
  explicit generator(std::uint64_t seed) : bits_(seed) {}

  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(bits_() % static_cast<std::uint64_t>(high - low + 1));
  }

  bool one_in(std::int64_t chances) { return between(1, chances) == 1; }
  template <class Choices>
  auto one_of(const Choices& choices) {
    return std::data(choices)[between(0, std::ssize(choices) - 1)];
  }
  std::size_t offset() { return one_in(3) ? 0 : bits_() % 37; }

  // Every bit pattern can occur: for floats, NaNs and subnormals too.
  template <class T>
  std::vector<T> any(std::int64_t count) {
    std::vector<T> items(static_cast<std::size_t>(count));
    auto* bytes = reinterpret_cast<unsigned char*>(items.data());
    for (std::size_t done = 0, total = items.size() * sizeof(T); done < total; done += 8) {
      const std::uint64_t word = bits_();
      std::memcpy(bytes + done, &word, std::min<std::size_t>(8, total - done));
    }
    return items;
  }

  // One to four axes, of very different lengths, and sometimes of none.
  axis_case shape_of_at_most(std::int64_t items) {
    axis_case result;
    const std::int64_t rank = between(1, 4);
    for (std::int64_t axis = 0; axis < rank; ++axis) {
      const std::int64_t limit = std::min(items, std::int64_t{2} << between(0, 14));
      const std::int64_t extent = one_in(40) ? 0 : between(1, limit);
      items /= std::max<std::int64_t>(extent, 1);
      result.extents.insert(result.extents.begin() + between(0, axis), extent);
    }
    if (!one_in(5)) result.axis = between(-rank, rank - 1);
    return result;
  }

 private:
  std::mt19937_64 bits_;
};

}  // namespace lanewise::test
