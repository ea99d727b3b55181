#include "core/widths.hpp"
#include "cpu/run_writer.hpp"
#include "cpu/tiles.hpp"
#include "gather/cpu_partitioned.hpp"
#include "gather/problem.hpp"

#include <hwy/cache_control.h>

#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gather/cpu.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lanewise::detail::on_cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::int64_t chunk_bytes = run_writer::chunk_bytes;
constexpr std::int64_t most_rows_ahead = 64;
constexpr std::int64_t cached_bytes = std::int64_t{256} << 10;

// Calls `action` with the row size: as a constant where it is a common one, so that copying a row
// compiles to a move and not to a call.
template <class Action>
HWY_INLINE void with_row_size(std::int64_t row_bytes, Action action) {
  switch (row_bytes) {
    case 1: return action(std::integral_constant<std::size_t, 1>{});
    case 2: return action(std::integral_constant<std::size_t, 2>{});
    case 3: return action(std::integral_constant<std::size_t, 3>{});
    case 4: return action(std::integral_constant<std::size_t, 4>{});
    case 8: return action(std::integral_constant<std::size_t, 8>{});
    case 12: return action(std::integral_constant<std::size_t, 12>{});
    case 16: return action(std::integral_constant<std::size_t, 16>{});
    default: return action(static_cast<std::size_t>(row_bytes));
  }
}

// Not the gather instruction: on a Skylake Xeon, that takes ten times as long after a streamed
// store.
template <class D, class Word>
HWY_INLINE hn::Vec<D> load_lanes(D d, const Word* table, const Word* indices) {
  hn::Vec<D> items = hn::Zero(d);
  for (std::size_t lane = 0; lane < hn::MaxLanes(d); ++lane) {
    Word item;
    std::memcpy(&item, table + indices[lane], sizeof item);
    items = hn::InsertLane(items, lane, item);
  }
  return items;
}

template <class Index>
class row_gatherer {
 public:
  row_gatherer(const gather_problem& problem, first_bad& bad)
      : problem_(problem),
        rule_(problem.rule()),
        bad_(bad),
        indices_(static_cast<const Index*>(problem.indices)),
        rows_ahead_(
            std::clamp<std::int64_t>(prefetch_distance / problem.row_bytes, 1, most_rows_ahead)) {}

  void gather(const tile& own, bool streams) const {
    if constexpr (sizeof(Index) >= 4) {
      const auto addresses = reinterpret_cast<std::uintptr_t>(problem_.table) |
                             reinterpret_cast<std::uintptr_t>(problem_.out);
      if (problem_.row_bytes == sizeof(Index) && problem_.length <= INT32_MAX &&
          addresses % sizeof(Index) == 0) {
        for (std::int64_t slab = own.first_slab; slab < own.first_slab + own.slabs; ++slab)
          gather_words(slab, own.first_row, own.first_row + own.rows, streams);
        if (streams) hwy::FlushStream();
        return;
      }
    }
    const std::int64_t row_bytes = problem_.row_bytes;
    const std::int64_t chunk_rows = chunk_bytes / row_bytes;
    const std::int64_t end = own.first_row + own.rows;
    run_writer out(static_cast<std::byte*>(problem_.out) +
                       (own.first_slab * problem_.index_count + own.first_row) * row_bytes +
                       own.first_column,
                   streams);
    for (std::int64_t slab = own.first_slab; slab < own.first_slab + own.slabs; ++slab) {
      const std::byte* table =
          static_cast<const std::byte*>(problem_.table) + slab * problem_.length * row_bytes;
      for (std::int64_t i = own.first_row; chunk_rows == 0 && i < end; ++i) {
        if (i + 1 < end) prefetch(table, offset_of(i + 1), std::min(row_bytes, prefetch_distance));
        const std::byte* row = find(table, i);
        out.copy(row != nullptr ? row + own.first_column : nullptr, own.columns);
      }
      for (std::int64_t i = own.first_row; chunk_rows > 0 && i < end; i += chunk_rows) {
        const std::int64_t rows = std::min(chunk_rows, end - i);
        const bool has_more = i + rows + rows_ahead_ <= problem_.index_count;
        has_more&& problem_.length* row_bytes > cached_bytes
            ? copy_rows<true>(out.room(), table, i, rows)
            : copy_rows<false>(out.room(), table, i, rows);
        out.commit(rows * row_bytes);
      }
    }
  }

 private:
  // For prefetching alone, so it need not be a row.
  [[nodiscard]] std::int64_t offset_of(std::int64_t position) const {
    return static_cast<std::int64_t>(indices_[position] *
                                     static_cast<std::uint64_t>(problem_.row_bytes));
  }

  // Null if the index names no row.
  [[nodiscard]] const std::byte* find(const std::byte* table, std::int64_t position) const {
    const std::int64_t row = rule_.row(indices_[position]);
    if (row != index_rule::no_row) return table + row * problem_.row_bytes;
    bad_.note(position);
    return nullptr;
  }

  // Where items are as wide as their indices, a line of the output at a time.
  void gather_words(std::int64_t slab, std::int64_t first, std::int64_t end, bool streams) const {
    const hn::CappedTag<Index, line_bytes / sizeof(Index)> d;
    const hn::CappedTag<Index, 16 / sizeof(Index)> few;
    constexpr std::int64_t line_items = line_bytes / sizeof(Index);
    constexpr auto lanes = static_cast<std::int64_t>(hn::MaxLanes(d));
    constexpr auto few_lanes = static_cast<std::int64_t>(hn::MaxLanes(few));
    constexpr std::int64_t ahead = prefetch_distance / sizeof(Index) / 2;
    const Index* const indices = indices_;
    const Index* table = static_cast<const Index*>(problem_.table) + slab * problem_.length;
    Index* out = static_cast<Index*>(problem_.out) + slab * problem_.index_count;
    const auto one_by_one = [&](std::int64_t from, std::int64_t count) {
      copy_rows<false>(reinterpret_cast<std::byte*>(out + from),
                       reinterpret_cast<const std::byte*>(table), from, count);
    };
    const auto skew = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(out + first) /
                                                sizeof(Index) % line_items);
    const std::int64_t head = std::min((line_items - skew) % line_items, end - first);
    one_by_one(first, head);
    const auto length = hn::Set(d, static_cast<Index>(problem_.length));
    const std::int64_t last = problem_.index_count - 1;
    for (first += head; first + line_items <= end; first += line_items) {
      prefetch(indices + first, prefetch_distance);
      // Ordered indices need just this one line.
      prefetch(table,
               static_cast<std::int64_t>(indices[std::min(first + ahead, last)] * sizeof(Index)));
      auto plain = hn::Lt(hn::LoadU(d, indices + first), length);
      for (std::int64_t i = lanes; i < line_items; i += lanes)
        plain = hn::And(plain, hn::Lt(hn::LoadU(d, indices + first + i), length));
      if (!hn::AllTrue(d, plain)) [[unlikely]] {
        one_by_one(first, line_items);
        continue;
      }
      for (std::int64_t i = 0; i < line_items; i += few_lanes) {
        const auto items = load_lanes(few, table, indices + first + i);
        streams ? hn::Stream(items, few, out + first + i) : hn::Store(items, few, out + first + i);
      }
    }
    one_by_one(first, end - first);
  }

  template <bool Prefetches>
  HWY_NOINLINE void copy_rows(std::byte* out, const std::byte* table, std::int64_t first,
                              std::int64_t rows) const {
    const Index* const indices = indices_ + first;
    prefetch(indices, prefetch_distance, rows * std::int64_t{sizeof(Index)});
    with_row_size(
        problem_.row_bytes, [=, this, rule = rule_, ahead = rows_ahead_](auto row_bytes) HWY_ATTR {
          const auto size = static_cast<std::int64_t>(row_bytes);
          for (std::int64_t i = 0; i < rows; ++i) {
            if constexpr (Prefetches) {
              const auto coming =
                  static_cast<std::int64_t>(std::uint64_t{indices[i + ahead]} * row_bytes);
              prefetch(table, coming);
              if (size > 8) prefetch(table + size - 1, coming);
              for (std::int64_t line = line_bytes; line < size; line += line_bytes)
                prefetch(table + line, coming);
            }
            if (rule.is_plain(indices[i])) [[likely]] {
              std::memcpy(out + i * size, table + indices[i] * row_bytes, row_bytes);
            } else if (const std::byte* row = find(table, first + i)) {
              std::memcpy(out + i * size, row, row_bytes);
            } else {
              std::memset(out + i * size, 0, row_bytes);
            }
          }
        });
  }

  const gather_problem problem_;
  const index_rule rule_;
  first_bad& bad_;
  const Index* const indices_;
  const std::int64_t rows_ahead_;
};

std::optional<bad_index> gather_tiles(cpu on, const gather_problem& problem) {
  return with_unsigned(problem.index_type.bytes, [&]<class Index>(Index) {
    first_bad bad;
    if (!gather_partitioned(on, problem, bad)) {
      const row_gatherer<Index> rows(problem, bad);
      const bool streams = problem.outer * problem.index_count * problem.row_bytes >=
                           run_writer::least_streamed_bytes;
      // A gathered byte may cost several streamed ones, so a small output is cut finer.
      tiling({problem.outer, problem.index_count, problem.row_bytes}, streams ? 1 : 4, piece_bytes)
          .for_each(on, [&](const tile& own) { rows.gather(own, streams); });
    }
    return bad.among<Index>(problem);
  });
}

}  // namespace
}  // namespace lanewise::detail::on_cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lanewise::detail::on_cpu {

HWY_EXPORT(gather_tiles);

std::optional<bad_index> gather(cpu on, const gather_problem& problem) {
  return HWY_DYNAMIC_DISPATCH(gather_tiles)(on, problem);
}

}  // namespace lanewise::detail::on_cpu
#endif
