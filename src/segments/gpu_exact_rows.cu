// The row kernel's fold for scatter_add of floats.
#include "core/widths.hpp"
#include "exact/enclosure.cuh"
#include "segments/doubts.cuh"
#include "segments/row_kernels.cuh"
#include "segments/tuning.hpp"

namespace lanewise::detail::on_gpu {
namespace {

template <class Float>
struct exact_fold {
  using reducer = exact_fold;
  using item = Float;
  // A float has 16 bits to spare for bfloat16, and then a thread has room for twice the columns.
  static constexpr bool has_float_bounds = std::is_same_v<Float, bfloat16>;
  using partial = std::conditional_t<has_float_bounds, interval<float>, enclosure<Float>>;
  static constexpr int items = has_float_bounds ? 8 : sizeof(Float) == 8 ? 2 : 4;
  static constexpr bool takes_weights = false;
  static constexpr bool counts_members = false;
  static constexpr bool can_update = true;
  static constexpr bool is_exact = true;

  widened_t<Float> zero;  // -0 adds nothing, and +0 stands for an old value
  doubt_list doubts;

  [[nodiscard]] __device__ partial identity() const { return partial::of(zero); }
  __device__ partial operator()(const partial& a, const partial& b) const { return a + b; }
  __device__ void add(partial& sum, Float value) const {
    sum.add(static_cast<widened_t<Float>>(value));
  }

  template <class Write>
  __device__ void finish(const row_total<exact_fold>& total, Write write) const {
    float_bits<Float> results[items];
    bool all_round = true;
    LANEWISE_UNROLL
    for (int i = 0; i < items; ++i)
      all_round &= total.columns[i].template rounds_to<Float>(results[i]);
    unsigned doubted = 0;
    if (!all_round) [[unlikely]] {
      LANEWISE_UNROLL
      for (int i = 0; i < items; ++i)
        doubted |= try_to_round<Float>(total.columns[i], results[i]) ? 0 : 1U << i;
    }
    write(results, doubted);
  }
};

template <class Float>
void add_exactly(gpu_call& call, const row_problem& problem) {
  using fold_type = exact_fold<Float>;
  using tuning = exact_row_tuning;
  const row_layout<fold_type::items> layout(problem, tuning::threads);
  const std::int64_t row_results = layout.groups() * fold_type::items;
  const std::int64_t most_long =
      std::min(problem.segments, problem.split.length / doubt_list::most_short_members) *
      row_results;
  fold_type fold{.zero = problem.updates_out ? -0.0F : 0.0F, .doubts = {}};
  doubt_list& doubts = fold.doubts;
  doubts.words = divide_up(problem.segments * row_results, warp_size);
  scratch_layout::allocate(call, [&](scratch_layout& scratch) {
    doubts.bits = scratch.zeroed<unsigned>(doubts.words);
    doubts.long_count = scratch.zeroed<unsigned long long>(1);
    doubts.long_results = scratch.unwritten<std::int64_t>(most_long);
  });
  const row_job<fold_type> job = reduce_row_segments<tuning>(call, fold, problem);
  launch_overlapping(call, settle_short_doubts_kernel<fold_type>,
                     {divide_up(doubts.words, doubt_list::threads), doubt_list::threads}, job);
  if (most_long == 0) return;
  launch_overlapping(
      call, settle_long_doubts_kernel<fold_type>,
      {std::min(most_long, call.resident_threads() / doubt_list::threads), doubt_list::threads},
      job);
}

}  // namespace

void add_row_segments_exactly(gpu_call& call, const row_problem& problem) {
  with_float(problem.in_type, [&]<class Float>(Float) { add_exactly<Float>(call, problem); });
}

}  // namespace lanewise::detail::on_gpu
