// What PyTorch's own GPU kernels do besides their main work. Made of its operations, each of these
// would take several launches, and a training step is often bound by their number.
#pragma once

#include <lanewise/backend.hpp>

#include <cstdint>

namespace lanewise::python {

// Its indices are int32_t or int64_t, as is every array that goes with them.
template <class Index>
struct index_range {
  const Index* indices;
  std::int64_t count;
  std::int64_t least;
  std::int64_t end;
};

// Fails a device-side assertion unless all lie from `least` up to `end`. Nothing waits for it.
template <class Index>
void queue_range_assertion(gpu on, const index_range<Index>& range);

// As PyTorch reads offsets: the first bag starts at 0, and the last takes all that is left.
template <class Index>
struct bag_layout {
  index_range<Index> members;
  const Index* starts;
  std::int64_t bags;

  Index* bounds;  // bags + 1
  Index* owners;  // each member's bag
  Index* sizes;
  std::int64_t size_count;  // any past the bags are 0
};

// It also asserts the members' range, and that no bound is below the one before.
template <class Index>
void queue_bag_layout(gpu on, const bag_layout<Index>& layout);

}  // namespace lanewise::python
