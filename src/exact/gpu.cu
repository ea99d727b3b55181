#include "core/widths.hpp"
#include "exact/kernel.cuh"
#include "exact/problem.hpp"
#include "exact/short_axis.cuh"
#include "exact/tuning.hpp"

namespace lanewise::detail::on_gpu {
namespace {

constexpr int state_threads = 96;
constexpr std::size_t state_bytes = exact_state::size * sizeof(std::int64_t);

// One thread does the work, so the others bring all that it needs into shared memory.
__global__ void add_to_state_kernel(const std::int64_t* total, digit_layout layout,
                                    std::int64_t items, std::int64_t* state) {
  __shared__ std::int64_t own_total[exact_state::size];
  __shared__ std::int64_t own_state[exact_state::size];
  const auto thread = static_cast<int>(threadIdx.x);
  if (thread < layout.count + special_kinds) own_total[thread] = total[thread];
  if (thread < exact_state::size) own_state[thread] = state[thread];
  __syncthreads();
  if (thread == 0) exact_state::add(own_state, own_total, layout, items);
  __syncthreads();
  if (thread < exact_state::size) state[thread] = own_state[thread];
}

__global__ void round_state_kernel(const std::int64_t* state, void* out, float_format format) {
  __shared__ std::int64_t own_state[exact_state::size];
  if (threadIdx.x < exact_state::size) own_state[threadIdx.x] = state[threadIdx.x];
  __syncthreads();
  if (threadIdx.x == 0) format.store(out, 0, exact_state::round(own_state, format));
}

}  // namespace

void exact_sum(gpu_call& call, const reduction_problem& problem) {
  with_float(problem.in_type, [&]<class Item>(Item) {
    if (is_short_axis<short_axis_tuning>(problem.split))
      return sum_short_axis_exactly<short_axis_tuning, Item>(call, problem);
    sum_exactly<exact_tuning<sizeof(Item)>, Item>(call, problem, nullptr);
  });
}

void exact_add(gpu_call& call, const reduction_problem& whole, std::int64_t* state) {
  auto* total = static_cast<std::int64_t*>(call.scratch(state_bytes));
  with_float(whole.in_type, [&]<class Item>(Item) {
    sum_exactly<exact_tuning<sizeof(Item)>, Item>(call, whole, total);
    launch(call, add_to_state_kernel, {1, state_threads}, total, digits_for<Item>::layout(),
           whole.split.length, state);
  });
}

void exact_state_to_host(gpu_call& call, const reduction_problem& whole, std::int64_t* state) {
  auto* on_device = static_cast<std::int64_t*>(call.scratch(state_bytes));
  call.check(cudaMemsetAsync(on_device, 0, state_bytes, call.stream()), "clear scratch");
  exact_add(call, whole, on_device);
  call.check(cudaMemcpyAsync(state, on_device, state_bytes, cudaMemcpyDeviceToHost, call.stream()),
             "read back the sum");
  call.check(cudaStreamSynchronize(call.stream()), "wait for the stream");
}

void exact_round(const gpu_call& call, const std::int64_t* state, void* out, item_type out_type) {
  launch(call, round_state_kernel, {1, state_threads}, state, out, float_format::of(out_type));
}

}  // namespace lanewise::detail::on_gpu
