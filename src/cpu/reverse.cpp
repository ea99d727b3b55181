#include "core/problems.hpp"
#include "cpu/rows.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace lanewise::detail::on_cpu {
namespace {

void swap_bytes(std::byte* a, std::byte* b, std::size_t bytes) {
  constexpr std::size_t chunk_bytes = 256;
  for (std::size_t done = 0; done < bytes; done += chunk_bytes) {
    const std::size_t count = std::min(chunk_bytes, bytes - done);
    std::array<std::byte, chunk_bytes> held;
    std::memcpy(held.data(), a + done, count);
    std::memcpy(a + done, b + done, count);
    std::memcpy(b + done, held.data(), count);
  }
}

template <class RowSize>
void reverse_rows(const std::byte* in, std::byte* out, std::size_t rows, RowSize row_bytes) {
  if (in == out) {
    for (std::size_t row = 0; row < rows / 2; ++row) {
      swap_bytes(out + row * row_bytes, out + (rows - 1 - row) * row_bytes, row_bytes);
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
