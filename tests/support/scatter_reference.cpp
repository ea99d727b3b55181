#include "tests/support/scatter_reference.hpp"

#include "tests/support/floats.hpp"

namespace lanewise::test {
namespace {

struct landing {
  std::int64_t row;
  std::int64_t position;
};

// All the values that land on one slot, in order. `value_of(position)` finds each.
template <class Find>
void update_slot(update rule, any_vector& table, std::int64_t slot, std::span<const landing> run,
                 const any_vector& values, const Find& value_of) {
  const item_type type = table.type();
  if (rule == update::assign) return table.set(slot, values, value_of(run.back().position));
  if (rule == update::add && type.is_float()) {
    reference total;
    total.add(table.number(slot));
    for (const landing& one : run) total.add(values.number(value_of(one.position)));
    return table.set_float(slot, with_float_type(type, [&]<class Float>(Float) -> double {
                             return total.rounded<Float>();
                           }));
  }
  for (const landing& one : run) {
    if (rule == update::add && type != type_of<bool>) {
      table.set_integer(slot, table.integer(slot) + values.integer(value_of(one.position)));
    } else {
      table.keep_extreme(slot, values, value_of(one.position), rule != update::min);
    }
  }
}

}  // namespace

any_vector reference_scatter(update rule, any_vector table, const axis_case& shape,
                             const any_vector& indices, index_mode mode, const any_vector& values) {
  const std::int64_t outer = shape.outer();
  const std::int64_t length = shape.length();
  const std::int64_t inner = shape.inner();
  const std::int64_t count = indices.size();
  const bool is_scalar = values.size() == 1;
  std::vector<landing> landings;
  for (std::int64_t position = 0; position < count; ++position) {
    if (const auto row = reference_row(indices.integer(position), length, mode))
      landings.push_back({*row, position});
  }
  std::ranges::stable_sort(landings, [](landing a, landing b) { return a.row < b.row; });
  for (auto first = landings.begin(), end = first; first != landings.end(); first = end) {
    while (end != landings.end() && end->row == first->row) ++end;
    for (std::int64_t slab = 0; slab < outer; ++slab) {
      for (std::int64_t column = 0; column < inner; ++column) {
        update_slot(rule, table, (slab * length + first->row) * inner + column, {first, end},
                    values, [&](std::int64_t position) {
                      return is_scalar ? 0 : (slab * count + position) * inner + column;
                    });
      }
    }
  }
  return table;
}

}  // namespace lanewise::test
