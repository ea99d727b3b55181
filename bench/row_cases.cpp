// Segments of rows, and bags. The items are small whole numbers, so that every order of addition
// gives the same bits.
#include "bench/case_parts.hpp"

#include <algorithm>

namespace lanewise::bench {
namespace {

// A mean may be found by a division or by a multiplication.
constexpr lab::buffer_options mean_options{.tolerance = 1e-4};

// Adds the output. Member k is row `row_of(k)` of `rows`.
template <class T, class RowOf>
array pooled_output(lab::trial& trial, pooling kind, const std::vector<T>& rows, std::int64_t width,
                    const positions& offsets, RowOf row_of) {
  const std::int64_t segments = std::ssize(offsets) - 1;
  const shape pooled{segments, width};
  const auto fold_all = [&]<class Result>(Result empty, auto step) {
    std::vector<Result> results(static_cast<std::size_t>(pooled.size()), empty);
    for (std::int64_t segment = 0; segment < segments; ++segment) {
      Result* result = results.data() + segment * width;
      for (std::int64_t k = offsets.data()[segment]; k < offsets.data()[segment + 1]; ++k) {
        const T* row = rows.data() + row_of(k) * width;
        for (std::int64_t i = 0; i < width; ++i) step(result[i], static_cast<Result>(row[i]));
      }
    }
    return results;
  };
  if (kind == pooling::max) {
    const auto raise = [](T& best, T item) { best = best < item ? item : best; };
    return {trial.output("out", fold_all(empty_extreme<T>(fold::max), raise)), pooled};
  }
  auto totals = fold_all(sum_of<T>{}, [](auto& total, auto item) { total += item; });
  if (kind == pooling::sum) return {trial.output("out", std::move(totals)), pooled};
  using mean_type = std::conditional_t<std::is_integral_v<T>, double, sum_of<T>>;
  auto means = lab::tabulate<mean_type>(pooled.size(), [&](std::int64_t i) {
    const std::int64_t count = offsets.data()[i / width + 1] - offsets.data()[i / width];
    return static_cast<double>(totals.data()[i]) /
           static_cast<double>(std::max<std::int64_t>(count, 1));
  });
  return {trial.output("out", std::move(means), mean_options), pooled};
}

}  // namespace

contest segments_of_rows(pooling kind, item_type type, std::int64_t width, const positions& offsets,
                         item_type offset_type) {
  return with_number(type, [&]<class T>(T) -> contest {
    lab::trial trial{.title = "", .items = offsets.back() * width};
    std::vector<T> rows = small_numbers<T>(trial.items);
    const array out = pooled_output(trial, kind, rows, width, offsets, std::identity{});
    const array values(trial.input("values", std::move(rows)), {offsets.back(), width});
    const array cuts = integer_input(trial, "offsets", offsets, offset_type);
    count_every_buffer(trial, lab::traffic::like::read);
    const auto which = static_cast<std::size_t>(kind);
    enter_both_modes(trial, own_call([=](auto on, const lab::arguments& at, index_mode mode) {
                       std::array{segment_sum, segment_mean, segment_max}[which](
                           on, values.read(at), cuts.read(at), out.written(at), {.mode = mode});
                     }));
    return {std::move(trial),
            {std::string("segment_") + pooling_names[which] + "_of_rows", {values, cuts, out}}};
  });
}

contest bags(pooling kind, item_type type, const row_picks& picks, const positions& offsets) {
  using bag_function = void (*)(detail::backend, const detail::input&, const detail::input&,
                                const detail::input&, const detail::output&, const bag_options&);
  return with_number(type, [&]<class T>(T) -> contest {
    lab::trial trial{.title = "", .items = offsets.back() * picks.width};
    std::vector<T> rows = small_numbers<T>(picks.rows * picks.width);
    const array out = pooled_output(trial, kind, rows, picks.width, offsets,
                                    [&](std::int64_t k) { return picks.indices.data()[k]; });
    const array table(trial.input("table", std::move(rows)), {picks.rows, picks.width});
    const array indices = integer_input(trial, "indices", picks.indices, picks.index_type);
    const array cuts = integer_input(trial, "offsets", offsets, picks.index_type);
    count_every_buffer(trial, lab::traffic::like::read);
    trial.compulsory.bytes -=
        (picks.rows - picks.rows_named()) * picks.width * std::int64_t{sizeof(T)};
    const auto which = static_cast<std::size_t>(kind);
    enter_both_modes(trial, own_call([=](auto on, const lab::arguments& at, index_mode mode) {
                       std::array<bag_function, 3>{bag_sum, bag_mean, bag_max}[which](
                           on, table.read(at), indices.read(at), cuts.read(at), out.written(at),
                           {.mode = mode});
                     }));
    return {std::move(trial),
            {std::string("bag_") + pooling_names[which], {table, indices, cuts, out}}};
  });
}

}  // namespace lanewise::bench
