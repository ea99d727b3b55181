// Exact sums against ordinary ones. The items are such that those come out right too.
#include "bench/case_parts.hpp"
#include "bench/exact_reference.hpp"
#include "bench/peers.hpp"
#include "lab/engine/seeded.hpp"

#include <bit>
#include <cmath>
#include <numeric>

namespace lanewise::bench {
namespace {

using lab::arguments;

// Any finite values, and in the other half their negatives. The first item is left over.
template <class Float>
std::vector<Float> wide_items(std::int64_t count, Float total) {
  using bits = std::conditional_t<sizeof(Float) == 4, std::uint32_t, std::uint64_t>;
  std::vector<Float> items = lab::tabulate<Float>(count, [=](std::int64_t i) {
    const auto pair = static_cast<std::uint64_t>(std::min(i, count - 1 - i));
    const auto item = std::bit_cast<Float>(static_cast<bits>(lab::seeded_bits(7, pair)));
    return !std::isfinite(item) || pair == 0 ? 0 : i < count / 2 ? item : -item;
  });
  items.front() = total;
  return items;
}

template <class Float>
contest exact_sums_of(std::int64_t rows, std::int64_t length, bool wide) {
  const shape extents{rows, length};
  std::vector<Float> values = lab::exactly_summable<Float>(1, rows * length);
  const auto totals = lab::tabulate<Float>(rows, [&](std::int64_t row) {
    return std::reduce(values.data() + row * length, values.data() + (row + 1) * length, 0.0);
  });
  lab::trial trial{
      .title = "",
      .items = rows * length,
      .compulsory = {lab::traffic::like::read, rows * (length + 1) * std::int64_t{sizeof(Float)}}};
  const auto in = trial.input("in", std::move(values));
  const auto out = trial.output("out", totals);
  const auto enter = [&](const char* name, auto call, lab::handle<const Float> items) {
    enter_on_both(trial, name, [=](auto on, const arguments& at) {
      call(on, view{at[items], extents}, at.view_of(out), {.axis = 1});
    });
  };
  const auto enter_cub = [&](const char* name,
                             void (*call)(const Float*, int, Float*, cudaStream_t)) {
    trial.on_gpu(name, [=](const arguments& at) {
      call(at[in], static_cast<int>(length), at[out], at.stream);
    });
  };
  if (wide) {
    enter("ordinary items", exact_sum, in);
    enter(our_name, exact_sum, trial.input("wide", wide_items(length, totals.front())));
  } else {
    if (rows == 1)
      enter_cub("CUB", peers::sum), enter_cub("CUB reproducible", peers::reproducible_sum);
    enter("plain sum", sum, in);
    enter(our_name, exact_sum, in);
  }
  return {std::move(trial), {"exact_sum", {}}};
}

}  // namespace

contest exact_sums(item_type type, std::int64_t rows, std::int64_t length, bool wide) {
  return type.bytes == 4 ? exact_sums_of<float>(rows, length, wide)
                         : exact_sums_of<double>(rows, length, wide);
}

contest exact_column_sums(std::int64_t rows, std::int64_t columns) {
  lab::trial trial{
      .title = "",
      .items = rows * columns,
      .compulsory = {lab::traffic::like::read, (rows + 1) * columns * std::int64_t{sizeof(float)}}};
  const auto add_call = [&](auto reduce, std::vector<float> items) -> own_call {
    exact_totals<float> totals(columns);
    for (std::int64_t row = 0; row < rows; ++row)
      totals.add(0, items.data() + row * columns, columns);
    const array in(trial.input("in", std::move(items)), {rows, columns});
    const array out(trial.output("out", totals.rounded()), columns);
    return [=](detail::backend on, const arguments& at, index_mode) {
      reduce(on, in.read(at), out.written(at), {.axis = 0});
    };
  };
  const own_call plain = add_call(sum, small_numbers<float>(rows * columns));
  enter_beside(trial, add_call(exact_sum, ordinary_items<float>(1, rows * columns)), "plain sum",
               plain);
  return {std::move(trial), {"exact_sum", {}}};
}

}  // namespace lanewise::bench
