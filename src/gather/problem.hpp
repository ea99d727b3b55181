// A checked call of gather, as the back ends receive it.
#pragma once

#include "core/index_rule.hpp"
#include "core/problems.hpp"

#include <lanewise/gather.hpp>

#include <optional>

namespace lanewise::detail {

// The table is [outer, length] rows of bytes, whatever its item type.
struct gather_problem {
  const void* table;
  const void* indices;
  void* out;
  std::int64_t outer;
  std::int64_t length;
  std::int64_t row_bytes;
  std::int64_t index_count;
  item_type index_type;
  index_mode mode;

  [[nodiscard]] index_rule rule() const { return {length, index_type, mode}; }
};

namespace on_cpu {
std::optional<bad_index> gather(cpu on, const gather_problem& problem);
}  // namespace on_cpu

namespace on_gpu {
std::optional<bad_index> gather(gpu_call& call, const gather_problem& problem);
}  // namespace on_gpu

}  // namespace lanewise::detail
