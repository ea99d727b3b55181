#include "exact/cpu_column_sums.hpp"

#include "core/widths.hpp"
#include "exact/cpu_column_state.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "exact/cpu_column_sums.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "exact/cpu_bounded_vectors.hpp"

HWY_BEFORE_NAMESPACE();
namespace lanewise::detail::on_cpu::HWY_NAMESPACE {
namespace {

constexpr std::int64_t lanes = double_lanes;
static_assert(lanes <= column_sums::least_columns);

template <class Float>
class vector_column_sums final : public column_state<Float> {
  using column_state<Float>::is_pair;
  static constexpr std::int64_t item_bytes = sizeof(Float);
  static constexpr std::size_t ways = 2;
  static constexpr std::int64_t step = ways * lanes;
  using step_tag = hn::CappedTag<float, step>;
  static constexpr bool fills_floats = hn::MaxLanes(step_tag()) == step;
  static constexpr bool adds_in_floats = item_bytes == 2 && fills_floats;
  static constexpr bool adds_plainly = item_bytes == 4 && fills_floats;

 public:
  using column_state<Float>::column_state;

  void add(const addressed_rows& group) override {
    const std::int64_t columns = this->columns_;
    const bool starts = this->is_empty_;
    // A row that is not aligned ends in one more line.
    for (std::int64_t k = 0; k < group.count; ++k)
      prefetch(group.upcoming[k], columns * item_bytes - 1);
    std::int64_t place = 0;
    if constexpr (adds_plainly) {
      while (place + step <= columns && try_plainly(group, starts, place)) place += step;
    }
    this->is_exact_ = starts && place == columns;
    for (; place < columns; place += step) {
      if constexpr (adds_in_floats) {
        if (place + step <= columns && try_in_floats(group, starts, place)) continue;
      }
      add_vectors<Float>(
          group, starts, place,
          {std::min(place, columns - lanes), std::min(place + lanes, columns - lanes)});
    }
    this->places_ = place;
    this->is_empty_ = false;
  }

 private:
  // A sum of 16 floats needs 24 + 4 bits, and one more for each step between their exponents. So
  // doubles hold it exactly if those are close, which costs less to find out than TwoSum does.
  HWY_INLINE bool try_plainly(const addressed_rows group, bool starts, std::int64_t place) {
    static_assert(addressed_rows::most <= 16);
    constexpr std::uint32_t exponent_step = 1U << 24;  // once the sign is shifted out
    constexpr std::uint32_t widest_gap = (53 - 24 - 4) * exponent_step;
    constexpr std::uint32_t infinity = 255 * exponent_step;
    const double_tag d;
    const hn::RebindToUnsigned<step_tag> du;
    auto largest = hn::Zero(du);
    auto below_least = hn::Set(du, UINT32_MAX);  // zeros wrap around, and so do not count
    doubles sums[ways];
    for (auto& sum : sums) sum = hn::Set(d, -0.0);
    for (std::int64_t k = 0; k < group.count; ++k) {
      // Into L1, which measured a tenth faster than L2 on Ice Lake.
      __builtin_prefetch(group.upcoming[k] + place * item_bytes);
      const auto* items = reinterpret_cast<const float*>(group.rows[k]) + place;
      const auto magnitude = hn::ShiftLeft<1>(hn::BitCast(du, hn::LoadU(step_tag(), items)));
      largest = hn::Max(largest, magnitude);
      below_least = hn::Min(below_least, hn::Sub(magnitude, hn::Set(du, 1)));
      for (std::size_t way = 0; way < ways; ++way)
        sums[way] =
            hn::Add(sums[way], hn::PromoteTo(d, hn::LoadU(float_tag(), items + way * lanes)));
    }
    const auto is_close = hn::Lt(hn::Sub(largest, below_least), hn::Set(du, widest_gap));
    if (!hn::AllTrue(du, hn::And(is_close, hn::Lt(largest, hn::Set(du, infinity))))) return false;
    for (std::size_t way = 0; way < ways; ++way) {
      double* const totals = this->totals_ + place + way * lanes;
      double* const errors = this->errors_ + place + way * lanes;
      doubles error = hn::Zero(d);
      if (!starts)
        error = hn::Add(hn::Load(d, errors), hn::Abs(add_rounding(sums[way], hn::Load(d, totals))));
      hn::Store(sums[way], d, totals);
      hn::Store(error, d, errors);
    }
    return true;
  }

  // A group of halves seldom loses anything in floats, of which a vector holds twice as many.
  HWY_INLINE bool try_in_floats(const addressed_rows group, bool starts, std::int64_t place) {
    const step_tag d;
    const auto load = [&](std::int64_t k) HWY_ATTR {
      prefetch(group.upcoming[k], place * item_bytes);
      return load_widened(d, reinterpret_cast<const Float*>(group.rows[k]) + place);
    };
    auto total = load(0);
    auto is_exact = hn::Eq(total, total);
    for (std::int64_t k = 1; k < group.count; ++k) {
      const auto item = load(k);
      const auto next = hn::Add(total, item);
      is_exact = hn::And(is_exact, hn::And(hn::Eq(hn::Sub(next, total), item),
                                           hn::Eq(hn::Sub(next, item), total)));
      total = next;
    }
    if (!hn::AllTrue(d, is_exact)) return false;
    alignas(line_bytes) float totals[step];
    hn::Store(total, d, totals);
    const auto* row = reinterpret_cast<const std::byte*>(totals);
    add_vectors<float, false>({&row, 1, nullptr}, starts, place, {0, lanes});
    return true;
  }

  template <class Item, bool Prefetches = true>
  HWY_INLINE void add_vectors(const addressed_rows group, bool starts, std::int64_t place,
                              const std::array<std::int64_t, ways> columns) {
    const double_tag d;
    const auto load = [&](std::int64_t k, std::size_t way) HWY_ATTR {
      if (Prefetches && way == 0)
        prefetch(group.upcoming[k], place * item_bytes, step * item_bytes);
      return load_doubles<Item>(group.rows[k], columns[way]);
    };
    double* const totals = this->totals_ + place;
    double* const errors = this->errors_ + place;
    double* const excesses = this->excesses_ + (is_pair ? place : 0);
    doubles total[ways];
    doubles error[ways];
    doubles excess[ways];
    for (std::size_t way = 0; way < ways; ++way) {
      total[way] = starts ? load(0, way) : hn::Load(d, totals + way * lanes);
      error[way] = starts ? hn::Zero(d) : hn::Load(d, errors + way * lanes);
      excess[way] = starts || !is_pair ? hn::Zero(d) : hn::Load(d, excesses + way * lanes);
    }
    for (std::int64_t k = starts ? 1 : 0; k < group.count; ++k) {
      for (std::size_t way = 0; way < ways; ++way)
        add_bounded<is_pair>(total[way], error[way], excess[way], load(k, way));
    }
    for (std::size_t way = 0; way < ways; ++way) {
      hn::Store(total[way], d, totals + way * lanes);
      hn::Store(error[way], d, errors + way * lanes);
      if constexpr (is_pair) hn::Store(excess[way], d, excesses + way * lanes);
    }
  }

  bool round(std::byte* out) override {
    const std::size_t out_bytes = this->out_type_.bytes;
    if (out_bytes == sizeof(Float)) return round_into(reinterpret_cast<Float*>(out));
    if constexpr (sizeof(Float) < sizeof(float)) {
      if (out_bytes == sizeof(float)) return round_into(reinterpret_cast<float*>(out));
    }
    return round_into(reinterpret_cast<double*>(out));
  }

  template <class Out>
  HWY_INLINE bool round_into(Out* out) {
    const double_tag d;
    // Highway's portable targets do not overflow as they should.
    if constexpr (adds_plainly && std::is_same_v<Out, float> && HWY_TARGET < HWY_EMU128) {
      if (this->is_exact_) {
        for (std::int64_t place = 0, columns = this->columns_; place < columns; place += lanes)
          hn::StoreU(hn::DemoteTo(float_tag(), hn::Load(d, this->totals_ + place)), float_tag(),
                     out + place);
        return true;
      }
    }
    for (std::int64_t place = 0, columns = this->columns_; place < columns; place += lanes) {
      const std::int64_t column = std::min(place, columns - lanes);
      const doubles excess = is_pair ? hn::Load(d, this->excesses_ + place) : hn::Zero(d);
      const bool may_repeat_a_doubt = column < place && !this->doubts_.empty();
      if (may_repeat_a_doubt ||
          !try_store(hn::Load(d, this->totals_ + place), hn::Load(d, this->errors_ + place), excess,
                     out + column)) [[unlikely]]
        this->round_singly(place, column, lanes, out);
    }
    return this->doubts_.empty();
  }
};

column_sums* new_column_sums(item_type in, item_type out) {
  column_sums* made = nullptr;
  with_float(in, [&]<class Float>(Float) HWY_ATTR { made = new vector_column_sums<Float>(out); });
  return made;
}

}  // namespace
}  // namespace lanewise::detail::on_cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lanewise::detail::on_cpu {

HWY_EXPORT(new_column_sums);

std::unique_ptr<column_sums> column_sums::make(item_type in, item_type out) {
  return std::unique_ptr<column_sums>(HWY_DYNAMIC_DISPATCH(new_column_sums)(in, out));
}

}  // namespace lanewise::detail::on_cpu
#endif
