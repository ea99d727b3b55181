// A tile of items in shared memory, with a four-way tree of partial results over its packets. Any
// one thread can then reduce any range of the tile in a few dozen steps.
#pragma once

#include "gpu/covering_packets.cuh"
#include "gpu/running_totals.cuh"
#include "gpu/short_chains.cuh"

namespace lanewise::detail::on_gpu {

template <class Reducer, class Tuning>
class range_tree {
  using item = typename Reducer::item;
  using partial = typename Reducer::partial;
  static constexpr int threads = Tuning::threads;
  static constexpr int packet_items = items_per_packet<item>;
  static constexpr int ways = 4;
  static constexpr int packets = ways * threads;
  static constexpr int levels = 4;  // a node for every 1, 4, 16 and 64 packets

 public:
  static constexpr int capacity = packets * packet_items;

  // Every thread calls it, after a barrier if the tree has been in use. The tile starts on a packet
  // boundary, which may lie before the array.
  __device__ void build(const Reducer& reducer, const readable_array<item>& in, std::int64_t first,
                        int count) {
    const auto thread = static_cast<int>(threadIdx.x);
    in.with_stager(first, first + count, [&](auto copy) {
      LANEWISE_UNROLL
      for (int step = 0; step < ways; ++step) {
        const int i = step * threads + thread;
        if (i * packet_items < count) copy(&packets_[i], in.items + first + i * packet_items);
      }
    });
    __pipeline_commit();
    __pipeline_wait_prior(0);
    LANEWISE_UNROLL
    for (int step = 0; step < ways; ++step) {
      const int i = step * threads + thread;
      const wide<item> items = packets_[i];
      nodes_[i] = i * packet_items < count ? fold_packet(reducer, items, 0) : reducer.identity();
    }
    __syncthreads();

    const partial* children = &nodes_[ways * thread];
    partial total = reducer(reducer(children[0], children[1]), reducer(children[2], children[3]));
    LANEWISE_UNROLL
    for (int level = 1, start = packets, span = 1; level < levels; ++level, span *= ways) {
      for (int distance = span / ways; distance > 0 && distance < span; distance *= 2)
        total = reducer(total, shuffle_from(total, thread % warp_size ^ distance, all_lanes));
      if (thread % span == 0) nodes_[start + thread / span] = total;
      start += threads / span;
    }
    __syncthreads();
  }

  [[nodiscard]] __device__ partial reduce(const Reducer& reducer, int first, int end) const {
    if (end - first <= Tuning::most_single_items) {
      auto chain = short_chain<Reducer>::empty(reducer);
#pragma unroll 1
      for (int i = first; i < end; ++i)
        chain.add(reducer, reinterpret_cast<const item*>(packets_)[i], 0);
      return chain.value(0, 1);
    }
    const auto part_of = [&](unsigned packet, int from) {
      const int start = static_cast<int>(packet) * packet_items;
      return fold_packet(reducer, masked(packets_[packet], from, end - start, reducer.neutral()),
                         0);
    };
    const unsigned head = static_cast<unsigned>(first) / packet_items;
    const unsigned tail = static_cast<unsigned>(end - 1) / packet_items;
    const partial total = part_of(head, first & (packet_items - 1));
    return head == tail ? total
                        : add_packets(reducer, reducer(total, part_of(tail, 0)), head + 1, tail);
  }

 private:
  [[nodiscard]] __device__ partial add_packets(const Reducer& reducer, partial total,
                                               unsigned first, unsigned end) const {
    const partial* nodes = nodes_;
    LANEWISE_UNROLL
    for (int level = 0; level < levels - 1; ++level) {
      if (end - first < 2 * ways) break;
      LANEWISE_UNROLL
      for (unsigned i = 0; i < ways - 1; ++i) {
        if (i < (0 - first) % ways) total = reducer(total, nodes[first + i]);
        if (i < end % ways) total = reducer(total, nodes[end - 1 - i]);
      }
      first = (first + ways - 1) / ways;
      end /= ways;
      nodes += packets >> 2 * level;
    }
#pragma unroll 1
    for (; first < end; ++first) total = reducer(total, nodes[first]);
    return total;
  }

  wide<item> packets_[packets];
  partial nodes_[packets + packets / (ways - 1)];  // level after level
};

}  // namespace lanewise::detail::on_gpu
