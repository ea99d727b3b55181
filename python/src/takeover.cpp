// For lanewise.torch.enable. Its checks come first: these take only int32 or int64, on a GPU.
#include "python/src/functions.hpp"
#include "python/src/takeover_kernels.hpp"

namespace lanewise::python {
namespace {

// Calls `queue(gpu, range)` with the indices in their own type.
template <class Queue>
void with_range(const call& in_call, const array& indices, std::int64_t least, std::int64_t end,
                const Queue& queue) {
  in_call.run([&](detail::backend on) {
    const auto as = [&]<class Index>(Index) {
      queue(std::get<gpu>(on), index_range<Index>{static_cast<const Index*>(indices.data),
                                                  indices.size(), least, end});
    };
    indices.type.bytes == sizeof(std::int32_t) ? as(std::int32_t{}) : as(std::int64_t{});
  });
}

}  // namespace

void assert_in_range(nb::handle indices, std::int64_t least, std::int64_t end) {
  const call in_call("torch.enable", "indices", indices);
  with_range(in_call, in_call.row_major(in_call.first()), least, end,
             [](gpu on, const auto& range) { queue_range_assertion(on, range); });
}

nb::tuple lay_out_bags(nb::handle indices, nb::handle offsets, std::int64_t bags,
                       std::int64_t table_rows) {
  const call in_call("torch.enable", "indices", indices);
  const array members = in_call.row_major(in_call.first());
  const array starts = in_call.integers("offsets", offsets);
  const array bounds = in_call.empty({bags + 1}, std::nullopt);
  const array owners = in_call.empty(members.shape, std::nullopt);
  const array sizes = in_call.empty(starts.shape, std::nullopt);
  with_range(in_call, members, 0, table_rows,
             [&]<class Index>(gpu on, const index_range<Index>& range) {
               queue_bag_layout<Index>(on, {.members = range,
                                            .starts = static_cast<const Index*>(starts.data),
                                            .bags = bags,
                                            .bounds = static_cast<Index*>(bounds.data),
                                            .owners = static_cast<Index*>(owners.data),
                                            .sizes = static_cast<Index*>(sizes.data),
                                            .size_count = sizes.size()});
             });
  return nb::make_tuple(bounds.object, owners.object, sizes.object);
}

}  // namespace lanewise::python
