#include "exact/cpu_run_sums.hpp"

#include <lanewise/detail/prefetch.hpp>
#include "core/widths.hpp"
#include "exact/cpu_bounded_sum.hpp"
#include "exact/cpu_total.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "exact/cpu_run_sums.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "exact/cpu_bounded_vectors.hpp"

HWY_BEFORE_NAMESPACE();
namespace lanewise::detail::on_cpu::HWY_NAMESPACE {
namespace {

// Merges the upper half of the lanes into the lower, until one is left.
template <class Float, class D>
HWY_INLINE bounded_sum<Float> merge_lanes(D /*d*/, hn::Vec<D> total, hn::Vec<D> error,
                                          hn::Vec<D> excess) {
  constexpr bool is_pair = std::is_same_v<Float, double>;
  if constexpr (hn::MaxLanes(D()) == 1) {
    bounded_sum<Float> sum{hn::GetLane(total), hn::GetLane(error)};
    if constexpr (is_pair) sum.excess = hn::GetLane(excess);
    return sum;
  } else {
    const hn::Half<D> half;
    auto totals = LowerHalf(half, total);
    auto errors = hn::Add(LowerHalf(half, error), UpperHalf(half, error));
    auto excesses = LowerHalf(half, excess);
    add_bounded<is_pair>(totals, errors, excesses, UpperHalf(half, total));
    if constexpr (is_pair)
      errors = hn::Add(errors, hn::Abs(add_rounding(excesses, UpperHalf(half, excess))));
    return merge_lanes<Float>(half, totals, errors, excesses);
  }
}

// The first vector holds what whole ones leave over, and -0, which changes no sum.
template <class Float>
HWY_INLINE bounded_sum<Float> sum_of_run(const std::byte* run, std::int64_t length) {
  const double_tag d;
  const std::int64_t head = (length - 1) % double_lanes + 1;
  doubles total = hn::IfThenElse(hn::FirstN(d, static_cast<std::size_t>(head)),
                                 load_doubles<Float>(run, 0), hn::Set(d, -0.0));
  doubles error = hn::Zero(d);
  doubles excess = hn::Zero(d);
  for (std::int64_t i = head; i < length; i += double_lanes) {
    prefetch(run, i * std::int64_t{sizeof(Float)} + prefetch_distance);
    add_bounded<std::is_same_v<Float, double>>(total, error, excess, load_doubles<Float>(run, i));
  }
  return merge_lanes<Float>(d, total, error, excess);
}

template <class Out, class Sum>
HWY_INLINE bool try_round(const Sum& sum, void* out, std::int64_t slot) {
  const std::optional<Out> rounded = sum.template round<Out>();
  if (rounded) static_cast<Out*>(out)[slot] = *rounded;
  return rounded.has_value();
}

template <class Float>
void sum_runs_of(const reduction_problem problem, const range slabs) {
  const std::int64_t length = problem.split.length;
  const std::size_t out_bytes = problem.out_type.bytes;
  for (std::int64_t slab = slabs.first; slab < slabs.end; ++slab) {
    const Float* run = static_cast<const Float*>(problem.in) + slab * length;
    const auto sum = sum_of_run<Float>(reinterpret_cast<const std::byte*>(run), length);
    using in_between = std::conditional_t<sizeof(Float) == 2, float, Float>;
    if (out_bytes == sizeof(Float)        ? try_round<Float>(sum, problem.out, slab)
        : out_bytes == sizeof(in_between) ? try_round<in_between>(sum, problem.out, slab)
                                          : try_round<double>(sum, problem.out, slab))
      continue;
    exact_total total;
    total.add(run, length);
    const float_format format = float_format::of(problem.out_type);
    format.store(problem.out, slab, total.round(length, format));
  }
}

void sum_any_runs(const reduction_problem& problem, range slabs) {
  with_float(problem.in_type, [&]<class Float>(Float) { sum_runs_of<Float>(problem, slabs); });
}

}  // namespace
}  // namespace lanewise::detail::on_cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lanewise::detail::on_cpu {

HWY_EXPORT(sum_any_runs);

void sum_runs(const reduction_problem& problem, range slabs) {
  HWY_DYNAMIC_DISPATCH(sum_any_runs)(problem, slabs);
}

}  // namespace lanewise::detail::on_cpu
#endif
