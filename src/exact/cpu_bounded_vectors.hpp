// The arithmetic of exact/cpu_bounded_sum.hpp, on vectors.
// Like all that depends on the instruction set, it is included once for each.
#if defined(LANEWISE_BOUNDED_VECTORS) == defined(HWY_TARGET_TOGGLE)
#ifdef LANEWISE_BOUNDED_VECTORS
#undef LANEWISE_BOUNDED_VECTORS
#else
#define LANEWISE_BOUNDED_VECTORS
#endif

#include "cpu/half_vectors.hpp"

#include <cfloat>
#include <cmath>

HWY_BEFORE_NAMESPACE();
namespace lanewise::detail::on_cpu::HWY_NAMESPACE {

using double_tag = hn::CappedTag<double, 8>;
using float_tag = hn::Rebind<float, double_tag>;
using doubles = hn::Vec<double_tag>;
inline constexpr auto double_lanes = static_cast<std::int64_t>(hn::MaxLanes(double_tag()));

template <class V>
HWY_INLINE V add_rounding(V& total, V item) {
  const V before = total;
  total = hn::Add(before, item);
  const V item_part = hn::Sub(total, before);
  return hn::Add(hn::Sub(hn::Sub(total, item_part), before), hn::Sub(item_part, item));
}

template <bool IsPair, class V>
HWY_INLINE void add_bounded(V& total, V& error, V& excess, V item) {
  V lost = add_rounding(total, item);
  if constexpr (IsPair) lost = add_rounding(excess, lost);
  error = hn::Add(error, hn::Abs(lost));
}

// `slack` is a share of the center, for the roundings that are still to come.
HWY_INLINE doubles margin_of(doubles error, doubles center, double slack) {
  const double_tag d;
  return hn::IfThenZeroElse(hn::Eq(error, hn::Zero(d)),
                            hn::MulAdd(hn::Abs(center), hn::Set(d, slack), hn::Add(error, error)));
}

template <class Float>
HWY_INLINE doubles load_doubles(const std::byte* row, std::int64_t column) {
  const Float* items = reinterpret_cast<const Float*>(row) + column;
  if constexpr (std::is_same_v<Float, double>) {
    return hn::LoadU(double_tag(), items);
  } else {
    return hn::PromoteTo(double_tag(), load_widened(float_tag(), items));
  }
}

// These three store a vector of sums and return true, unless one is in doubt or not a number.
HWY_INLINE bool try_store(doubles total, doubles error, doubles excess, double* out) {
  const doubles margin = margin_of(error, excess, 0x1p-51);
  const doubles lower = hn::Sub(total, hn::Add(excess, margin));
  if (!hn::AllTrue(double_tag(), hn::Eq(lower, hn::Sub(total, hn::Sub(excess, margin)))))
    return false;
  hn::StoreU(lower, double_tag(), out);
  return true;
}

HWY_INLINE bool try_store(doubles total, doubles error, doubles /*excess*/, float* out) {
  const float_tag df;
  const doubles margin = margin_of(error, total, 0x1p-51);
  const auto lower = hn::DemoteTo(df, hn::Sub(total, margin));
  if (!hn::AllTrue(df, hn::Eq(lower, hn::DemoteTo(df, hn::Add(total, margin))))) return false;
  // Highway's portable targets stop at the largest float, where they should overflow.
  if (HWY_TARGET >= HWY_EMU128 && !hn::AllTrue(df, hn::Lt(hn::Abs(lower), hn::Set(df, FLT_MAX))))
    return false;
  hn::StoreU(lower, df, out);
  return true;
}

// It rounds twice, so the first rounding counts as an error too.
template <class Half>
HWY_INLINE bool try_store(doubles total, doubles error, doubles /*excess*/, Half* out) {
  const double_tag d;
  const float_tag df;
  const auto floats = hn::DemoteTo(df, total);
  error = hn::Add(error, hn::Abs(hn::Sub(total, hn::PromoteTo(d, floats))));
  if (hn::AllTrue(d, hn::Eq(error, hn::Zero(d)))) {
    store_halves(nearest_halves<Half, false>(df, floats), df, out);
    return true;
  }
  const doubles margin = margin_of(error, total, 0x1p-23);
  if (!hn::AllTrue(d, hn::Lt(margin, hn::Set(d, HUGE_VAL)))) return false;
  const auto lower = nearest_halves<Half, false>(df, hn::DemoteTo(df, hn::Sub(total, margin)));
  const auto upper = nearest_halves<Half, false>(df, hn::DemoteTo(df, hn::Add(total, margin)));
  if (!hn::AllTrue(hn::RebindToSigned<float_tag>(), hn::Eq(lower, upper))) return false;
  store_halves(lower, df, out);
  return true;
}

}  // namespace lanewise::detail::on_cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
