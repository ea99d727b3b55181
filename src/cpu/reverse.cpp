#include "core/problems.hpp"
#include "cpu/rows.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace lanewise::detail::on_cpu {
namespace {

void swap_rows(std::byte* a, std::byte* b, std::size_t bytes) { std::swap_ranges(a, a + bytes, b); }

template <std::size_t Bytes>
void swap_rows(std::byte* a, std::byte* b, std::integral_constant<std::size_t, Bytes>) {
  std::array<std::byte, Bytes> held;
  std::memcpy(held.data(), a, Bytes);
  std::memcpy(a, b, Bytes);
  std::memcpy(b, held.data(), Bytes);
}

template <class RowSize>
void reverse_rows(const std::byte* in, std::byte* out, std::size_t rows, RowSize row_bytes) {
  if (in == out) {
    for (std::size_t row = 0; row < rows / 2; ++row) {
      swap_rows(out + row * row_bytes, out + (rows - 1 - row) * row_bytes, row_bytes);
    }
  } else {
    for (std::size_t row = 0; row < rows; ++row) {
      std::memcpy(out + row * row_bytes, in + (rows - 1 - row) * row_bytes, row_bytes);
    }
  }
}

}  // namespace

void reverse(const reverse_problem& problem) {
  const auto* in = static_cast<const std::byte*>(problem.in);
  auto* out = static_cast<std::byte*>(problem.out);
  const std::int64_t slab_bytes = problem.length * problem.row_bytes;
  with_row_size(problem.row_bytes, [&](auto row_bytes) {
    for (std::int64_t slab = 0; slab < problem.outer; ++slab) {
      reverse_rows(in + slab * slab_bytes, out + slab * slab_bytes,
                   static_cast<std::size_t>(problem.length), row_bytes);
    }
  });
}

}  // namespace lanewise::detail::on_cpu
