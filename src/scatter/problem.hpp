// A checked call of a scatter or of bincount, as the back ends receive it.
#pragma once

#include "core/index_list.hpp"

namespace lanewise::detail {

enum class scatter_rule : std::uint8_t { assign, add, min, max };

enum class value_source : std::uint8_t {
  array,   // [outer, index count, inner]
  scalar,  // one item, for every index and column
  ones,    // none: the indices are counted, into int64_t zeros
};

// There may be no indices. Those that name no row are left out, except under `raise`: the GPU is
// then given only good ones. Bools are never added: their sum is their maximum.
struct scatter_problem {
  scatter_rule rule;
  const void* table;  // `out` itself, other memory, or null for a table of zeros to add to
  void* out;
  item_type type;
  axis_split split;  // of the table and of `out`
  index_list indices;
  const void* values;
  value_source source;
};

namespace on_cpu {
// Under `raise` it returns the first bad index, and has then written nothing.
std::optional<bad_index> scatter(cpu on, const scatter_problem& problem);
}  // namespace on_cpu

namespace on_gpu {
void scatter(gpu_call& call, const scatter_problem& problem);
}  // namespace on_gpu

}  // namespace lanewise::detail
