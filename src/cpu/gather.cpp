#include "core/index_rule.hpp"
#include "core/widths.hpp"
#include "cpu/rows.hpp"

#include <cstring>

namespace lanewise::detail::on_cpu {
namespace {

// Takes the problem by value: stores through std::byte could otherwise change it, for all the
// compiler knows.
template <class Index, class RowSize>
std::optional<bad_index> gather_rows(const gather_problem problem, RowSize row_bytes) {
  const index_rule rule(problem);
  const auto* indices = static_cast<const Index*>(problem.indices);
  const auto* table = static_cast<const std::byte*>(problem.table);
  auto* out = static_cast<std::byte*>(problem.out);
  for (std::int64_t slab = 0; slab < problem.outer; ++slab) {
    for (std::int64_t position = 0; position < problem.index_count; ++position, out += row_bytes) {
      const std::int64_t row = rule.row(indices[position]);
      if (row != index_rule::no_row) {
        std::memcpy(out, table + static_cast<std::size_t>(row) * row_bytes, row_bytes);
      } else if (problem.mode == index_mode::fill) {
        std::memset(out, 0, row_bytes);
      } else {
        return bad_index{position, indices[position]};
      }
    }
    table += problem.length * problem.row_bytes;
  }
  return std::nullopt;
}

}  // namespace

std::optional<bad_index> gather(const gather_problem& problem) {
  return with_unsigned(problem.index_type.bytes, [&]<class Index>(Index) {
    return with_row_size(problem.row_bytes,
                         [&](auto row_bytes) { return gather_rows<Index>(problem, row_bytes); });
  });
}

}  // namespace lanewise::detail::on_cpu
