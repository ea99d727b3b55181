#include "python/src/bools.hpp"

#include <lanewise/algorithm.cuh>
#include <lanewise/reductions.hpp>

namespace lanewise::python {
namespace {

using byte = std::uint8_t;

struct is_true {
  __host__ __device__ bool operator()(byte item) const { return item != 0; }
};

}  // namespace

bool are_known_to_be_plain(detail::backend on, const void* bools, std::int64_t count) {
  if (count == 0) return true;
  if (std::holds_alternative<gpu>(on)) return false;
  byte greatest = 0;
  lanewise::max(on, view{static_cast<const byte*>(bools), count}, view{&greatest, 1});
  return greatest <= 1;
}

void make_plain(detail::backend on, const void* bools, void* plain, std::int64_t count) {
  const view in{static_cast<const byte*>(bools), count};
  const view out{static_cast<byte*>(plain), count};
  std::visit([&](auto backend) { transform(backend, in, out, is_true{}); }, on);
}

}  // namespace lanewise::python
