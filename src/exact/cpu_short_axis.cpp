#include "exact/cpu_short_axis.hpp"

#include <lanewise/detail/prefetch.hpp>
#include "core/widths.hpp"
#include "cpu/float_environment.hpp"
#include "cpu/scratch.hpp"
#include "cpu/tiles.hpp"
#include "cpu/workers.hpp"
#include "exact/cpu_column_sums.hpp"
#include "exact/cpu_run_sums.hpp"
#include "exact/cpu_total.hpp"

#include <array>
#include <cstring>

namespace lanewise::detail::on_cpu {
namespace {

constexpr std::int64_t longest_axis = exact_total::most_at_once;
constexpr std::int64_t longest_transposed_axis = 256;
constexpr std::int64_t shortest_run = 24;  // below it, merging lanes costs more than transposing
constexpr std::int64_t transposed_bytes = 8192;  // they stay in L1, beside their source

struct strided_rows {
  const std::byte* first;
  std::int64_t count;
  std::int64_t pitch_bytes;
  const std::byte* next;  // the first of the rows that will be read after these
};

void sum_rows(column_sums& sums, const strided_rows& block, std::int64_t columns, std::byte* out) {
  const auto for_each_group = [&](const auto& visit) {
    constexpr std::int64_t most = addressed_rows::most;
    const std::int64_t ahead = std::min(most, block.count);
    std::array<const std::byte*, 2 * most> rows;
    for (std::int64_t first = 0; first < block.count; first += most) {
      const std::int64_t count = std::min(most, block.count - first);
      for (std::int64_t row = first; row < first + count + ahead; ++row) {
        rows.data()[row - first] = row < block.count
                                       ? block.first + row * block.pitch_bytes
                                       : block.next + (row - block.count) * block.pitch_bytes;
      }
      visit(addressed_rows{rows.data(), count, rows.data() + ahead});
    }
  };
  sums.start(columns);
  for_each_group([&](const addressed_rows& group) { sums.add(group); });
  sums.finish(out, for_each_group);
}

// Calls `work(own)` for pieces of `units`, which together are the whole problem.
template <class Work>
void for_each_range(cpu on, const reduction_problem& problem, std::int64_t units,
                    const Work& work) {
  const auto [outer, length, inner] = problem.split;
  const auto bytes = outer * length * inner * static_cast<std::int64_t>(problem.in_type.bytes);
  const std::int64_t pieces = std::min(divide_up(bytes, piece_bytes), units);
  for_each_piece(on, pieces,
                 [&](std::int64_t piece) { work(range{0, units}.share(piece, pieces)); });
}

void sum_strips(cpu on, const reduction_problem& problem) {
  const axis_split split = problem.split;
  const auto in_bytes = static_cast<std::int64_t>(problem.in_type.bytes);
  const auto out_bytes = static_cast<std::int64_t>(problem.out_type.bytes);
  const strip_cut strips(split.inner, column_sums::most_columns);
  const auto start_of = [&](std::int64_t strip) {
    const std::int64_t slab_start = strip / strips.count() * split.length * split.inner;
    return static_cast<const std::byte*>(problem.in) +
           (slab_start + strips[strip % strips.count()].first) * in_bytes;
  };
  for_each_range(on, problem, split.outer * strips.count(), [&](range own) {
    const auto sums = column_sums::make(problem.in_type, problem.out_type);
    for (std::int64_t strip = own.first; strip < own.end; ++strip) {
      const range columns = strips[strip % strips.count()];
      const std::int64_t slot = strip / strips.count() * split.inner + columns.first;
      sum_rows(*sums,
               {start_of(strip), split.length, split.inner * in_bytes,
                start_of(std::min(strip + 1, own.end - 1))},
               columns.size(), static_cast<std::byte*>(problem.out) + slot * out_bytes);
    }
  });
}

// From [slabs, length, inner] to [length, slabs, inner]. `slabs` is at least `group`.
template <std::size_t Bytes>
void transpose(const std::byte* in, const axis_split split, std::byte* out) {
  constexpr std::int64_t group = column_sums::least_columns;
  constexpr std::int64_t item_bytes = Bytes;
  const std::int64_t row_bytes = split.inner * item_bytes;
  const std::int64_t slab_bytes = split.length * row_bytes;
  for (std::int64_t done = 0; done < split.outer; done += group) {
    const std::int64_t slab = std::min(done, split.outer - group);
    prefetch(in, slab * slab_bytes + transposed_bytes, group * slab_bytes);
    for (std::int64_t column = 0; column < row_bytes; column += item_bytes) {
      const std::byte* source = in + slab * slab_bytes + column;
      std::byte* target = out + slab * row_bytes + column;
      for (std::int64_t row = 0; row < split.length; ++row) {
        for (std::int64_t i = 0; i < group; ++i)
          std::memcpy(target + i * row_bytes, source + i * slab_bytes, Bytes);
        source += row_bytes;
        target += split.outer * row_bytes;
      }
    }
  }
}

// Rows that are narrower than a vector are laid side by side with those of the next slabs.
void sum_transposed(cpu on, const reduction_problem& problem) {
  const axis_split split = problem.split;
  const auto in_bytes = static_cast<std::int64_t>(problem.in_type.bytes);
  const auto out_bytes = static_cast<std::int64_t>(problem.out_type.bytes);
  const std::int64_t slab_bytes = split.length * split.inner * in_bytes;
  const std::int64_t most_slabs = std::clamp(transposed_bytes / slab_bytes, 2 * strip_cut::unit,
                                             column_sums::most_columns / split.inner);
  const strip_cut blocks(split.outer, most_slabs);
  for_each_range(on, problem, blocks.count(), [&](range own) {
    const auto sums = column_sums::make(problem.in_type, problem.out_type);
    const auto turned = make_scratch<std::byte>(most_slabs * slab_bytes);
    for (std::int64_t block = own.first; block < own.end; ++block) {
      const range slabs = blocks[block];
      const std::int64_t columns = slabs.size() * split.inner;
      with_float(problem.in_type, [&]<class Float>(Float) {
        transpose<sizeof(Float)>(
            static_cast<const std::byte*>(problem.in) + slabs.first * slab_bytes,
            {slabs.size(), split.length, split.inner}, turned.get());
      });
      sum_rows(*sums, {turned.get(), split.length, columns * in_bytes, turned.get()}, columns,
               static_cast<std::byte*>(problem.out) + slabs.first * split.inner * out_bytes);
    }
  });
}

bool has_runs(const axis_split& split) { return split.inner == 1 && split.length >= shortest_run; }

}  // namespace

bool has_short_axis(const reduction_problem& problem) {
  const auto [outer, length, inner] = problem.split;
  const bool narrows =
      problem.out_type != problem.in_type && problem.out_type.bytes <= problem.in_type.bytes;
  if (narrows || length == 0) return false;
  if (inner >= column_sums::least_columns || has_runs(problem.split)) return length <= longest_axis;
  return outer >= column_sums::least_columns && length <= longest_transposed_axis;
}

void sum_short_axis(cpu on, const reduction_problem& problem) {
  const default_float_environment environment;
  if (problem.split.inner >= column_sums::least_columns) return sum_strips(on, problem);
  if (!has_runs(problem.split)) return sum_transposed(on, problem);
  for_each_range(on, problem, problem.split.outer, [&](range slabs) { sum_runs(problem, slabs); });
}

}  // namespace lanewise::detail::on_cpu
