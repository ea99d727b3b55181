// Scatters, counts and gradients. Float values use all their bits, as an exact sum of small whole
// numbers would be too easy.
#include "bench/case_parts.hpp"
#include "bench/exact_reference.hpp"
#include "bench/peers.hpp"

#include <algorithm>

namespace lanewise::bench {
namespace {

using lab::arguments;

template <class T>
std::vector<T> any_items(std::uint64_t seed, std::int64_t count) {
  if constexpr (std::is_integral_v<T>) {
    return lab::tabulate<T>(count, [=](std::int64_t i) {
      return lab::seeded_bits(seed, static_cast<std::uint64_t>(i));
    });
  } else {
    return ordinary_items<T>(seed, count);
  }
}

std::int64_t table_items(const row_picks& picks) { return picks.rows * picks.width; }
std::int64_t picked_items(const row_picks& picks) {
  return std::ssize(picks.indices) * picks.width;
}

// Single items have one axis, which is how the peers like it best.
shape rows_shape(std::int64_t rows, std::int64_t width) {
  return width == 1 ? shape(rows) : shape{rows, width};
}

// Float sums are left to `exact_totals`.
template <class T>
T merged(merge kind, T old, T value) {
  if constexpr (std::is_integral_v<T>) {
    if (kind == merge::add)
      return static_cast<T>(static_cast<std::uint64_t>(old) + static_cast<std::uint64_t>(value));
  }
  if (kind == merge::assign) return value;
  return (kind == merge::min) == (value < old) ? value : old;
}

template <class T>
std::vector<T> scattered(merge kind, std::vector<T> table, const row_picks& picks,
                         const std::vector<T>& values) {
  const T* next = values.data();
  if constexpr (!std::is_integral_v<T>) {
    if (kind == merge::add) {
      exact_totals<T> totals(std::ssize(table));
      totals.add(0, table.data(), std::ssize(table));
      for (const std::int64_t row : picks.indices) {
        totals.add(row * picks.width, next, picks.width);
        next += picks.width;
      }
      return totals.rounded();
    }
  }
  for (const std::int64_t row : picks.indices) {
    for (T& slot :
         std::span(table.data() + row * picks.width, static_cast<std::size_t>(picks.width)))
      slot = merged(kind, slot, *next++);
  }
  return table;
}

// It streams like a copy if much of it is written.
lab::traffic traffic_of(std::int64_t read_bytes, std::int64_t written_bytes) {
  return {4 * written_bytes > read_bytes ? lab::traffic::like::copy : lab::traffic::like::read,
          read_bytes + written_bytes};
}

// The indices and the values, and of the table only the rows that are named.
lab::trial scatter_trial(merge kind, const row_picks& picks, std::size_t item_bytes) {
  const std::int64_t row_bytes = picks.width * static_cast<std::int64_t>(item_bytes);
  const std::int64_t named_bytes = picks.rows_named() * row_bytes;
  const std::int64_t given_bytes =
      std::ssize(picks.indices) * (row_bytes + static_cast<std::int64_t>(picks.index_type.bytes));
  return {.title = "",
          .items = picked_items(picks),
          .compulsory =
              traffic_of(given_bytes + (kind == merge::assign ? 0 : named_bytes), named_bytes)};
}

// Another input, with what `out` should end up as.
array exact_copy_of(lab::trial& trial, array out) {
  lab::buffer copy = trial.buffers[out.buffer];
  copy.use = lab::role::input;
  copy.initial = copy.expected;
  out.buffer = trial.buffers.size();
  trial.buffers.push_back(std::move(copy));
  return out;
}

struct placed_scatter {
  merge kind;
  array indices;
  array values;
  array table;

  void operator()(detail::backend on, const arguments& at, index_mode mode) const {
    std::array{scatter, scatter_add, scatter_min, scatter_max}[static_cast<std::size_t>(kind)](
        on, table.read(at), indices.read(at), values.read(at), table.written(at),
        {.axis = 0, .mode = mode});
  }
};

// `alter` may change the values once the answer is known, in a way that keeps it.
template <class T>
placed_scatter place_scatter(lab::trial& trial, merge kind, const row_picks& picks,
                             const array& indices, std::vector<T> values,
                             void (*alter)(std::vector<T>&, std::int64_t width) = nullptr) {
  std::vector<T> before = any_items<T>(2, table_items(picks));
  std::vector<T> after = scattered(kind, before, picks, values);
  if (alter != nullptr) alter(values, picks.width);
  return {kind,
          indices,
          {trial.input("values", std::move(values)),
           rows_shape(std::ssize(picks.indices), picks.width)},
          {trial.in_place("table", std::move(before), std::move(after)),
           rows_shape(picks.rows, picks.width)}};
}

template <class T>
placed_scatter place_scatter(lab::trial& trial, merge kind, const row_picks& picks,
                             const array& indices) {
  return place_scatter(trial, kind, picks, indices, any_items<T>(1, picked_items(picks)));
}

float any_float(std::int64_t position) {
  return std::bit_cast<float>(
      static_cast<std::uint32_t>(lab::seeded_bits(7, static_cast<std::uint64_t>(position))));
}

// Fills the zeros with any finite values, which cancel between the first row and the last, and so
// on inwards.
void cancel_at_every_exponent(std::vector<float>& values, std::int64_t width) {
  const std::int64_t rows = std::ssize(values) / width;
  for (std::int64_t i = 0; i < rows / 2 * width; ++i) {
    float& item = values.data()[i];
    float& twin = values.data()[(rows - 1 - i / width) * width + i % width];
    const float wide = any_float(i);
    if (item != 0 || twin != 0 || !std::isfinite(wide)) continue;
    item = wide;
    twin = -wide;
  }
}

struct placed_gradient {
  lab::trial trial;
  array indices;
  array incoming;
  array out;
};

// Row `sources[k]` of the incoming gradient goes to the row that index k names.
placed_gradient place_gradient(const row_picks& picks, const positions& sources) {
  const std::int64_t incoming_rows = sources.back() + 1;
  std::vector<float> rows = ordinary_items<float>(1, incoming_rows * picks.width);
  exact_totals<float> totals(table_items(picks));
  for (std::size_t k = 0; k < sources.size(); ++k)
    totals.add(picks.indices[k] * picks.width, rows.data() + sources[k] * picks.width, picks.width);

  constexpr std::int64_t item_bytes = sizeof(float);
  const auto index_bytes = static_cast<std::int64_t>(sources.size() * picks.index_type.bytes);
  lab::trial trial{.title = "",
                   .items = picked_items(picks),
                   .compulsory = traffic_of(index_bytes + std::ssize(rows) * item_bytes,
                                            table_items(picks) * item_bytes)};
  const array indices = integer_input(trial, "indices", picks.indices, picks.index_type);
  const array incoming(trial.input("incoming", std::move(rows)), {incoming_rows, picks.width});
  const array out(trial.output("out", totals.rounded()), {picks.rows, picks.width});
  return {std::move(trial), indices, incoming, out};
}

}  // namespace

std::int64_t row_picks::rows_named() const {
  std::vector<bool> named(static_cast<std::size_t>(rows));
  for (const std::int64_t row : indices) named[static_cast<std::size_t>(row)] = true;
  return std::ranges::count(named, true);
}

contest scattering(merge kind, item_type type, const row_picks& picks) {
  return with_number(type, [&]<class T>(T) -> contest {
    lab::trial trial = scatter_trial(kind, picks, sizeof(T));
    const array indices = integer_input(trial, "indices", picks.indices, picks.index_type);
    const placed_scatter ours = place_scatter<T>(trial, kind, picks, indices);
    enter_both_modes(trial, ours);
    operation call{scatter_names[static_cast<std::size_t>(kind)],
                   {indices, ours.values, ours.table}};
    if (kind == merge::add && type.is_float()) call.exact = exact_copy_of(trial, ours.table);
    return {std::move(trial), call};
  });
}

// Fixed point cannot hold these sums, so the answer is that of the CPU back end, which the tests
// compare with MPFR.
contest scattering_every_exponent(const row_picks& picks) {
  lab::trial trial = scatter_trial(merge::add, picks, sizeof(float));
  const array indices = integer_input(trial, "indices", picks.indices, picks.index_type);
  std::vector<float> values = lab::tabulate<float>(picked_items(picks), [](std::int64_t i) {
    const float item = any_float(i);
    return std::isfinite(item) ? item : 0;
  });
  const shape values_shape = rows_shape(std::ssize(picks.indices), picks.width);
  const shape table_shape = rows_shape(picks.rows, picks.width);
  std::vector<float> before = any_items<float>(2, table_items(picks));
  std::vector<float> after(before.size());
  scatter_add(cpu{}, view{before.data(), table_shape}, picks.indices,
              view{values.data(), values_shape}, after, {.axis = 0});
  const placed_scatter wide{
      merge::add,
      indices,
      {trial.input("values", std::move(values)), values_shape},
      {trial.in_place("table", std::move(before), std::move(after)), table_shape}};
  enter_beside(trial, wide, "ordinary items",
               place_scatter<float>(trial, merge::add, picks, indices));
  return {std::move(trial), {}};
}

contest scattering_with_cancellation(row_picks picks) {
  positions& rows = picks.indices;
  std::copy_n(rows.begin(), rows.size() / 2, rows.rbegin());  // so that twins meet
  lab::trial trial = scatter_trial(merge::add, picks, sizeof(float));
  const array indices = integer_input(trial, "indices", rows, picks.index_type);
  std::vector<float> few = ordinary_items<float>(1, picked_items(picks));
  for (std::int64_t row = 0; row < std::ssize(rows); ++row) {
    const bool stays_ordinary = std::min(row, std::ssize(rows) - 1 - row) % 8 == 0;
    if (!stays_ordinary) std::fill_n(few.data() + row * picks.width, picks.width, 0.0F);
  }
  const placed_scatter wide =
      place_scatter(trial, merge::add, picks, indices, std::move(few), cancel_at_every_exponent);
  enter_beside(trial, wide, "ordinary items",
               place_scatter<float>(trial, merge::add, picks, indices));
  return {std::move(trial), {}};
}

contest scattering_doubles(const row_picks& picks) {
  lab::trial trial = scatter_trial(merge::add, picks, sizeof(double));
  const array indices = integer_input(trial, "indices", picks.indices, picks.index_type);
  const placed_scatter wide = place_scatter<double>(trial, merge::add, picks, indices);
  enter_beside(trial, wide, "floats", place_scatter<float>(trial, merge::add, picks, indices));
  return {std::move(trial), {}};
}

contest counting(const row_picks& picks) {
  positions counts(static_cast<std::size_t>(picks.rows));
  for (const std::int64_t row : picks.indices) ++counts.data()[row];
  lab::trial trial{.title = "", .items = std::ssize(picks.indices)};
  const array indices = integer_input(trial, "indices", picks.indices, picks.index_type);
  const auto out = trial.output("out", std::move(counts));
  count_every_buffer(trial, lab::traffic::like::read);
  if (picks.index_type.bytes == 8 && picks.rows <= peers::most_histogram_bins) {
    trial.on_gpu("CUB", [=](const arguments& at) {
      peers::histogram(static_cast<const std::int64_t*>(indices.read(at).data),
                       static_cast<int>(indices.extents.size()), static_cast<int>(out.count),
                       at.timed ? nullptr : at[out], at.stream);
    });
  }
  enter_both_modes(trial, [=](auto on, const arguments& at, index_mode mode) {
    bincount(on, indices.read(at), at.view_of(out), {.mode = mode});
  });
  return {std::move(trial), {"bincount", {indices, {out, out.count}}}};
}

contest embedding_gradient(const row_picks& picks) {
  placed_gradient placed = place_gradient(
      picks, lab::tabulate<std::int64_t>(std::ssize(picks.indices), std::identity{}));
  const array indices = placed.indices;
  const array incoming = placed.incoming;
  const array out = placed.out;
  enter_both_modes(placed.trial, [=](auto on, const arguments& at, index_mode mode) {
    bincount(on, indices.read(at), incoming.read(at), out.written(at), {.mode = mode});
  });
  const array exact = exact_copy_of(placed.trial, out);
  return {std::move(placed.trial), {"embedding_gradient", {indices, incoming, out}, {}, exact}};
}

// Each member's bag is known beforehand, as PyTorch knows it from its forward pass.
contest bag_gradient(const row_picks& picks, const positions& offsets) {
  positions bag_of_member;
  for (std::int64_t bag = 0; bag + 1 < std::ssize(offsets); ++bag)
    bag_of_member.resize(static_cast<std::size_t>(offsets.data()[bag + 1]), bag);
  placed_gradient placed = place_gradient(picks, bag_of_member);
  lab::trial& trial = placed.trial;
  const array indices = placed.indices;
  const array incoming = placed.incoming;
  const array out = placed.out;
  const array cuts = integer_input(trial, "offsets", offsets, picks.index_type);
  const array owners = integer_input(trial, "bags", bag_of_member, picks.index_type);
  const array spread(trial.scratch<float>("spread", static_cast<std::size_t>(picked_items(picks))),
                     {std::ssize(picks.indices), picks.width});
  enter_both_modes(trial, [=](auto on, const arguments& at, index_mode mode) {
    gather(on, incoming.read(at), owners.read(at), spread.written(at), {.axis = 0, .mode = mode});
    bincount(on, indices.read(at), spread.read(at), out.written(at), {.mode = mode});
  });
  const array exact = exact_copy_of(trial, out);
  return {std::move(trial), {"bag_gradient", {indices, cuts, incoming, out}, {}, exact}};
}

}  // namespace lanewise::bench
