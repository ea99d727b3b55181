// A scatter, as the CPU's three ways of doing it receive it.
#pragma once

#include "core/ordering.hpp"
#include "scatter/problem.hpp"

#include <cstddef>

namespace lanewise::detail::on_cpu {

// Nothing may touch `out` until this has been opened. A way that starts by reading all the indices
// opens it only then, which spares `raise` a pass of its own over them.
class write_gate {
 public:
  write_gate(cpu on, const scatter_problem& problem) : on_(on), problem_(problem) {}

  // Under `raise` it first checks the indices, unless they are known to name rows, and returns
  // false if one is bad. Then it copies the table to `out`. Once it is open, any thread may call
  // it.
  [[nodiscard]] bool open(bool all_named = false);
  [[nodiscard]] std::optional<bad_index> bad() const { return bad_; }

 private:
  cpu on_;
  const scatter_problem& problem_;
  bool is_open_ = false;
  std::optional<bad_index> bad_;
};

// A scalar has become one row, which every index shares, and is long enough for a batch of items.
struct updates {
  scatter_rule rule;
  item_type type;
  axis_split split;
  index_list indices;
  std::byte* out;
  const std::byte* values;
  std::int64_t value_pitch_bytes;  // from one index's row to the next: a row's size, or 0

  [[nodiscard]] wins winner() const {
    return rule == scatter_rule::max ? wins::largest : wins::smallest;
  }
  [[nodiscard]] std::int64_t item_bytes() const { return static_cast<std::int64_t>(type.bytes); }
  [[nodiscard]] std::int64_t row_bytes() const { return split.inner * item_bytes(); }
  [[nodiscard]] std::int64_t slab_bytes() const { return split.length * row_bytes(); }
  // What one slab's updates cost, in bytes of a plain copy that would take as long.
  [[nodiscard]] std::int64_t slab_work_bytes() const { return indices.count * (row_bytes() + 16); }

  [[nodiscard]] std::byte* out_of(std::int64_t slab) const { return out + slab * slab_bytes(); }
  [[nodiscard]] const std::byte* values_of(std::int64_t slab) const {
    return values + slab * indices.count * value_pitch_bytes;
  }
};

// All but sums of floats: these lose nothing by updating a slot one value at a time.
void update_directly(cpu on, const updates& all, write_gate& gate);

// Correctly rounded sums of floats. Both need the default_float_environment.
void add_items_exactly(cpu on, const updates& all, write_gate& gate);
void add_rows_exactly(cpu on, const updates& all, write_gate& gate);
bool can_add_rows(const updates& all);

}  // namespace lanewise::detail::on_cpu
