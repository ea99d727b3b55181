#include "scatter/cpu_slot_vectors.hpp"

#include "core/widths.hpp"
#include "exact/cpu_bounded_sum.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "scatter/cpu_slot_vectors.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "exact/cpu_bounded_vectors.hpp"

HWY_BEFORE_NAMESPACE();
namespace lanewise::detail::on_cpu::HWY_NAMESPACE {
namespace {

void widen(item_type type, const std::byte* items, std::int64_t count, double* widened) {
  with_float(type, [=]<class Float>(Float) HWY_ATTR {
    const std::int64_t whole = count / double_lanes * double_lanes;
    double* const out = widened;
    const std::byte* const in = items;
    for (std::int64_t i = 0; i < whole; i += double_lanes)
      hn::StoreU(load_doubles<Float>(in, i), double_tag(), out + i);
    for (std::int64_t i = 0; i < count % double_lanes; ++i)
      out[whole + i] = reinterpret_cast<const Float*>(in)[whole + i];
  });
}

bool roundings(double* totals, const double* items, std::int64_t count) {
  const double_tag d;
  doubles any_bits = hn::Zero(d);
  std::int64_t i = 0;
  for (; i + double_lanes <= count; i += double_lanes) {
    doubles total = hn::LoadU(d, totals + i);
    const doubles lost = add_rounding(total, hn::LoadU(d, items + i));
    hn::StoreU(lost, d, totals + i);
    any_bits = hn::Or(any_bits, lost);
  }
  bool is_exact = hn::AllTrue(d, hn::Eq(any_bits, hn::Zero(d)));
  for (; i < count; ++i) {
    totals[i] = on_cpu::add_rounding(totals[i], items[i]);
    is_exact = is_exact && totals[i] == 0;
  }
  return is_exact;
}

template <class Float>
std::int64_t round_into(const sum_arrays sums, std::int64_t first, std::int64_t end, Float* out) {
  const double_tag d;
  for (; first + double_lanes <= end; first += double_lanes) {
    const doubles error = sums.errors != nullptr ? hn::LoadU(d, sums.errors + first) : hn::Zero(d);
    const doubles excess =
        std::is_same_v<Float, double> ? hn::LoadU(d, sums.excesses + first) : hn::Zero(d);
    if (!try_store(hn::LoadU(d, sums.totals + first), error, excess, out + first)) break;
  }
  return first;
}

std::int64_t round_sums(item_type type, const sum_arrays& sums, std::int64_t first,
                        std::int64_t end, std::byte* out) {
  with_float(type, [&]<class Float>(Float) HWY_ATTR {
    first = round_into(sums, first, end, reinterpret_cast<Float*>(out));
  });
  return first;
}

}  // namespace
}  // namespace lanewise::detail::on_cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lanewise::detail::on_cpu {

HWY_EXPORT(widen);
HWY_EXPORT(roundings);
HWY_EXPORT(round_sums);

void widen_floats(item_type type, const std::byte* items, std::int64_t count, double* widened) {
  HWY_DYNAMIC_DISPATCH(widen)(type, items, count, widened);
}

bool find_roundings(double* totals, const double* items, std::int64_t count) {
  return HWY_DYNAMIC_DISPATCH(roundings)(totals, items, count);
}

std::int64_t round_vectors(item_type type, const sum_arrays& sums, std::int64_t first,
                           std::int64_t end, std::byte* out) {
  return HWY_DYNAMIC_DISPATCH(round_sums)(type, sums, first, end, out);
}

}  // namespace lanewise::detail::on_cpu
#endif
