// Reduces adjacent columns. It reads row by row, and keeps their totals in L1.
// Like all that depends on the instruction set, it is included once for each.
#if defined(LANEWISE_REDUCE_COLUMNS) == defined(HWY_TARGET_TOGGLE)
#ifdef LANEWISE_REDUCE_COLUMNS
#undef LANEWISE_REDUCE_COLUMNS
#else
#define LANEWISE_REDUCE_COLUMNS
#endif

#include "cpu/reduce_runs.hpp"
#include "cpu/tiles.hpp"

HWY_BEFORE_NAMESPACE();
namespace lanewise::detail::on_cpu::HWY_NAMESPACE {

inline constexpr std::int64_t most_columns = 1024;

template <class Reducer>
class column_reducer {
  using item = typename Reducer::item;
  using vectors = vector_reducer<Reducer>;
  using lane = typename vectors::lane;
  using tag = full_tag<Reducer>;
  static constexpr auto lanes = static_cast<std::int64_t>(hn::MaxLanes(tag()));
  static constexpr std::int64_t leaf_rows = 256;  // a byte can number them
  static constexpr std::int64_t least_width = 256;

 public:
  column_reducer(const array_reducer<Reducer>& array, const axis_split& split, const tile& own)
      : array_(array),
        own_(own),
        pitch_(split.inner),
        joined_(own.columns < pitch_
                    ? 1
                    : std::max<std::int64_t>(std::min(own.rows / 16, least_width / pitch_), 1)) {}

  // Calls `emit(column, partial)` for each of the tile's columns in one slab.
  template <class Emit>
  HWY_INLINE void reduce(const item* slab, const Emit& emit) {
    const item* first = slab + own_.first_row * pitch_ + own_.first_column;
    if (joined_ == 1 && own_.rows <= leaf_rows) {
      read_leaf(first, own_.rows, own_.columns, pitch_);
      for (std::int64_t column = 0; column < own_.columns; ++column)
        emit(column, partial_at(column, own_.first_row, 1));
      return;
    }
    std::fill_n(chains_.begin(), joined_ * own_.columns, long_chain<Reducer>(array_.scalar));
    for (std::int64_t done = 0; done < own_.rows;) {
      const std::int64_t joined = std::min(joined_, own_.rows - done);
      const std::int64_t rows = std::min((own_.rows - done) / joined, leaf_rows);
      read_leaf(first + done * pitch_, rows, joined * own_.columns, joined * pitch_);
      for (std::int64_t row = 0, i = 0; row < joined; ++row) {
        for (const std::int64_t end = i + own_.columns; i < end; ++i)
          chains_.data()[i].add(array_.scalar, partial_at(i, own_.first_row + done + row, joined));
      }
      done += rows * joined;
    }
    for (std::int64_t column = 0; column < own_.columns; ++column) {
      long_chain<Reducer> total = chains_.data()[column];
      for (std::int64_t row = 1; row < joined_; ++row)
        total.add(array_.scalar, chains_.data()[row * own_.columns + column].value());
      emit(column, total.value());
    }
  }

 private:
  [[nodiscard]] HWY_INLINE auto partial_at(std::int64_t i, std::int64_t first_row,
                                           std::int64_t row_step) const {
    const std::int64_t step =
        finds_positions<Reducer> ? static_cast<std::int64_t>(steps_.data()[i]) : 0;
    return array_.partial_of(totals_.data()[i], first_row + step * row_step);
  }

  HWY_NOINLINE void read_leaf(const item* first, std::int64_t rows, std::int64_t width,
                              std::int64_t pitch) {
    constexpr std::int64_t group = 4;
    const tag d;
    for (std::int64_t i = 0; i < width; i += lanes) {
      hn::StoreU(hn::Set(d, vectors::identity), d, totals_.data() + i);
      if constexpr (finds_positions<Reducer>) hn::StoreU(hn::Zero(d), d, steps_.data() + i);
    }
    // A strip's next items lie in its next rows, and after its last ones in the next strip.
    const auto ahead_of = [&](std::int64_t row) {
      constexpr std::int64_t item_bytes = sizeof(item);
      if (width < pitch && row + 2 * group > rows) return (width - row * pitch) * item_bytes;
      return std::max(group * pitch * item_bytes, prefetch_distance);
    };
    std::int64_t row = 0;
    for (; row + group <= rows; row += group)
      add_rows<group>(first + row * pitch, row, width, pitch, ahead_of(row));
    for (; row < rows; ++row)
      add_rows<1>(first + row * pitch, row, width, pitch, prefetch_distance);
  }

  template <int Rows>
  HWY_INLINE void add_rows(const item* first, std::int64_t step, std::int64_t width,
                           std::int64_t pitch, std::int64_t ahead) {
    const tag d;
    const array_reducer<Reducer> array = array_;
    for (std::int64_t i = 0; i < width; i += lanes) {
      hn::Vec<tag> loaded[Rows];  // std::array's constructor could not inline that of a NEON vector
      for (int row = 0; row < Rows; ++row) {
        prefetch(first + row * pitch + i, ahead);
        loaded[row] = array.load_within(d, first + row * pitch + i);
      }
      auto total = hn::LoadU(d, totals_.data() + i);
      if constexpr (finds_positions<Reducer>) {
        auto steps = hn::LoadU(d, steps_.data() + i);
        for (int row = 0; row < Rows; ++row) {
          const auto least = hn::Min(total, loaded[row]);
          steps = hn::IfThenElse(hn::Eq(least, total), steps,
                                 hn::Set(d, static_cast<lane>(step + row)));
          total = least;
        }
        hn::StoreU(steps, d, steps_.data() + i);
      } else {
        for (int row = 1; row < Rows; ++row) loaded[0] = vectors::combine(loaded[0], loaded[row]);
        total = vectors::combine(total, loaded[0]);
      }
      hn::StoreU(total, d, totals_.data() + i);
    }
  }

  const array_reducer<Reducer> array_;
  const tile own_;
  const std::int64_t pitch_;
  const std::int64_t joined_;  // so many short rows are taken as one, to fill the vectors
  alignas(line_bytes) std::array<lane, most_columns> totals_;
  alignas(line_bytes) std::array<lane, finds_positions<Reducer> ? most_columns : 1> steps_;
  std::array<long_chain<Reducer>, most_columns> chains_;
};

}  // namespace lanewise::detail::on_cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
