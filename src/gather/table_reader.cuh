#pragma once

#include "gather/problem.hpp"
#include "gpu/read_back.cuh"

#include <lanewise/detail/packet.cuh>

namespace lanewise::detail::on_gpu {

// Turns indices into rows, and remembers the lowest position that `raise` refuses.
struct row_finder {
  index_rule rule;
  std::uint64_t* first_bad;  // null unless the mode is `raise`

  template <class Index>
  __device__ std::int64_t operator()(std::int64_t position, Index index) const {
    return rule.is_plain(index) ? static_cast<std::int64_t>(index)
                                : unusual(*this, position, index);
  }

  // Out of line, which keeps the usual path short however far it is unrolled.
  template <class Index>
  __noinline__ __device__ static std::int64_t unusual(row_finder find, std::uint64_t position,
                                                      Index index) {
    const std::int64_t row = find.rule.row(index);
    if (row == index_rule::no_row && find.first_bad != nullptr)
      note_bad_position(find.first_bad, position);
    return row;
  }
};

template <class Word, class Index>
struct gather_arrays {
  const Word* table;
  const Index* indices;
  Word* out;
  row_finder find;
};

// Gathers from a flat table whose items are one word each.
template <class Word>
struct table_reader {
  const Word* table;
  row_finder find;

  template <class Index, int Items>
  __device__ packet<Word, Items> operator()(std::int64_t first,
                                            const packet<Index, Items>& indices) const {
    Index highest = 0;
    LANEWISE_UNROLL
    for (int i = 0; i < Items; ++i) highest = indices[i] > highest ? indices[i] : highest;
    packet<Word, Items> items;
    if (find.rule.is_plain(highest)) [[likely]] {
      LANEWISE_UNROLL
      for (int i = 0; i < Items; ++i) items.set(i, __ldg(table + indices[i]));
      return items;
    }
    std::int64_t rows[Items];
    LANEWISE_UNROLL
    for (int i = 0; i < Items; ++i) rows[i] = find(first + i, indices[i]);
    LANEWISE_UNROLL
    for (int i = 0; i < Items; ++i) {
      items.set(i, rows[i] == index_rule::no_row ? Word{} : __ldg(table + rows[i]));
    }
    return items;
  }
};

}  // namespace lanewise::detail::on_gpu
