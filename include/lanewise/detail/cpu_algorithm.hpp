// The CPU side of algorithm.cuh. Its arguments have been checked.
#pragma once

#include <lanewise/detail/threads.hpp>
#include <lanewise/view.hpp>

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace lanewise::detail {

// Takes all by value, so that no store can change the function or the pointers.
template <bool Indexed, class Function, class Out, class... In>
void transform_range(Function function, std::int64_t first, std::int64_t end, Out* out,
                     const In*... in) {
  for (std::int64_t i = first; i < end; ++i) {
    if constexpr (Indexed) {
      out[i] = static_cast<Out>(function(std::as_const(i), in[i]...));
    } else {
      out[i] = static_cast<Out>(function(in[i]...));
    }
  }
}

template <bool Indexed, class Function, class Out, class... In>
void run_transform(cpu on, const char* /*operation*/, Function function, const view<Out>& out,
                   const view<In>&... in) {
  constexpr std::int64_t piece_items =
      std::max<std::int64_t>(piece_bytes / std::max({sizeof(Out), sizeof(In)...}), 1);
  detail::for_each_piece(on, (out.size() + piece_items - 1) / piece_items, [&](std::int64_t piece) {
    const std::int64_t first = piece * piece_items;
    detail::transform_range<Indexed>(function, first, std::min(first + piece_items, out.size()),
                                     out.data(), in.data()...);
  });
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
void run_reduce(cpu on, const view<In>& in, const view<Out>& out, const Out& identity, Op op) {
  constexpr std::int64_t most_pieces = 256;
  const std::int64_t pieces =
      std::min(in.size() * std::int64_t{sizeof(In)} / piece_bytes, most_pieces);
  if (pieces < least_shared_pieces) {
    *out.data() = reduce_by_halves(in.data(), in.size(), identity, op);
    return;
  }
  struct slot {  // not a bare bool, which a vector would pack
    Out total;
  };
  std::vector<slot> totals(static_cast<std::size_t>(pieces), slot{identity});
  detail::for_each_piece(on, pieces, [&](std::int64_t piece) {
    Op own = op;
    const std::int64_t first = in.size() * piece / pieces;
    totals.data()[piece].total = reduce_by_halves(
        in.data() + first, in.size() * (piece + 1) / pieces - first, identity, own);
  });
  for (std::size_t distance = 1; distance < totals.size(); distance *= 2) {
    for (std::size_t i = 0; i + distance < totals.size(); i += 2 * distance)
      totals[i].total = static_cast<Out>(
          op(std::as_const(totals[i].total), std::as_const(totals[i + distance].total)));
  }
  *out.data() = totals.front().total;
}

}  // namespace lanewise::detail
