#undef NDEBUG  // the assertions are the point

#include "python/src/device_guard.hpp"
#include "python/src/takeover_kernels.hpp"

#include <lanewise/detail/launch.cuh>

#include <algorithm>
#include <cassert>

namespace lanewise::python {
namespace {

template <class Index>
__device__ void assert_in_range(const index_range<Index>& range, std::int64_t position) {
  const Index index = range.indices[position];
  assert(index >= range.least && index < range.end && "index out of bounds");
}

template <class Index>
__global__ void assert_range_kernel(index_range<Index> range) {
  if (detail::grid_rank() < range.count) assert_in_range(range, detail::grid_rank());
}

template <class Index>
__global__ void lay_out_bags_kernel(bag_layout<Index> layout) {
  const auto bound = [&](std::int64_t bag) {
    if (bag >= layout.bags) return static_cast<Index>(layout.members.count);
    return bag == 0 ? 0 : layout.starts[bag];
  };
  const std::int64_t own = detail::grid_rank();
  if (own <= layout.bags) layout.bounds[own] = bound(own);
  if (own < layout.size_count) {
    assert(bound(own) <= bound(own + 1) && "offsets decrease");
    layout.sizes[own] = bound(own + 1) - bound(own);
  }
  if (own >= layout.members.count) return;
  assert_in_range(layout.members, own);
  std::int64_t owner = 0;
  for (std::int64_t candidates = layout.bags; candidates > 1;) {
    const std::int64_t half = candidates / 2;
    if (layout.starts[owner + half] <= own) owner += half;
    candidates -= half;
  }
  layout.owners[own] = static_cast<Index>(owner);
}

template <class Job>
void launch(gpu on, void (*kernel)(Job), std::int64_t threads, const Job& job) {
  constexpr int block = 256;
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(static_cast<unsigned>(detail::divide_up(threads, block)));
  config.blockDim = dim3(block);
  config.stream = on.stream;
  check_cuda(cudaLaunchKernelEx(&config, kernel, job), "launch a kernel");
}

}  // namespace

template <class Index>
void queue_range_assertion(gpu on, const index_range<Index>& range) {
  if (range.count > 0) launch(on, assert_range_kernel<Index>, range.count, range);
}

template <class Index>
void queue_bag_layout(gpu on, const bag_layout<Index>& layout) {
  launch(on, lay_out_bags_kernel<Index>, std::max(layout.members.count, layout.bags + 1), layout);
}

template void queue_range_assertion(gpu, const index_range<std::int32_t>&);
template void queue_range_assertion(gpu, const index_range<std::int64_t>&);
template void queue_bag_layout(gpu, const bag_layout<std::int32_t>&);
template void queue_bag_layout(gpu, const bag_layout<std::int64_t>&);

}  // namespace lanewise::python
