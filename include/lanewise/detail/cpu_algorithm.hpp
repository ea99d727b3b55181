// The CPU side of algorithm.cuh. Its arguments have been checked.
#pragma once

#include <lanewise/backend.hpp>
#include <lanewise/view.hpp>

#include <cstdint>
#include <utility>

namespace lanewise::detail {

template <bool Indexed, class Function, class Out, class... In>
void run_transform(cpu, const char* /*operation*/, Function function, const view<Out>& out,
                   const view<In>&... in) {
  [&function, count = out.size()](Out* results, const In*... items) {
    for (std::int64_t i = 0; i < count; ++i) {
      if constexpr (Indexed) {
        results[i] = static_cast<Out>(function(std::as_const(i), items[i]...));
      } else {
        results[i] = static_cast<Out>(function(items[i]...));
      }
    }
  }(out.data(), in.data()...);
}

// Halving keeps a floating-point `op` as accurate as it is on the GPU.
template <class In, class Out, class Op>
Out reduce_by_halves(const In* items, std::int64_t count, const Out& identity, Op& op) {
  constexpr std::int64_t longest_chain = 64;
  if (count > longest_chain) {
    const std::int64_t half = count / 2;
    return static_cast<Out>(op(reduce_by_halves(items, half, identity, op),
                               reduce_by_halves(items + half, count - half, identity, op)));
  }
  Out total = identity;
  for (std::int64_t i = 0; i < count; ++i) {
    total = static_cast<Out>(op(total, static_cast<Out>(items[i])));
  }
  return total;
}

template <class In, class Out, class Op>
void run_reduce(cpu, const view<In>& in, const view<Out>& out, const Out& identity, Op op) {
  *out.data() = reduce_by_halves(in.data(), in.size(), identity, op);
}

}  // namespace lanewise::detail
