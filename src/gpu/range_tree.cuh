// A tile of items in shared memory, with a tree of partial results over it. Any one thread can then
// reduce any range of the tile in a few dozen steps.
#pragma once

#include "gpu/covering_packets.cuh"
#include "gpu/running_totals.cuh"

namespace lanewise::detail::on_gpu {

template <class Reducer, int Threads, int LeafPackets>
class range_tree {
  using item = typename Reducer::item;
  using partial = typename Reducer::partial;
  static constexpr int packet_items = items_per_packet<item>;
  static constexpr int leaf_items = LeafPackets * packet_items;
  static constexpr int levels = 5;  // above the leaves: each warp builds its own

 public:
  static constexpr int capacity = Threads * leaf_items;

  // Every thread calls it, after a barrier if the tree has been in use.
  __device__ void build(const Reducer& reducer, const readable_array<item>& in, const item* aligned,
                        int count) {
    const auto thread = static_cast<int>(threadIdx.x);
    LANEWISE_UNROLL
    for (int i = thread; i < Threads * LeafPackets; i += Threads) {
      if (i * packet_items < count) in.stage(&packets_[swizzled(i)], aligned + i * packet_items);
    }
    finish_staging();

    // A range never holds the whole of a leaf that reaches past `count`.
    partial total = reducer.identity();
    if ((thread + 1) * leaf_items <= count) {
      LANEWISE_UNROLL
      for (int i = 0; i < LeafPackets; ++i) {
        total =
            reducer(total, fold_packet(reducer, packets_[swizzled(thread * LeafPackets + i)], 0));
      }
    }
    nodes_[Threads + thread] = total;
    LANEWISE_UNROLL
    for (int level = 1; level <= levels; ++level) {
      total = reducer(total, shuffle_from(total, thread % warp_size ^ 1 << (level - 1), all_lanes));
      if (thread % (1 << level) == 0) nodes_[(Threads + thread) >> level] = total;
    }
    __syncthreads();
  }

  [[nodiscard]] __device__ partial reduce(const Reducer& reducer, int first, int end) const {
    const auto first_leaf = static_cast<unsigned>(first + leaf_items - 1) / leaf_items;
    const auto end_leaf = static_cast<unsigned>(end) / leaf_items;
    if (first_leaf >= end_leaf) return reduce_items(reducer, first, end);
    const partial ends =
        reducer(reduce_items(reducer, first, static_cast<int>(first_leaf) * leaf_items),
                reduce_items(reducer, static_cast<int>(end_leaf) * leaf_items, end));
    return reducer(ends, reduce_nodes(reducer, Threads + first_leaf, Threads + end_leaf));
  }

 private:
  // Keeps packets that are 2, 4 or 8 apart in different banks.
  __device__ static unsigned swizzled(unsigned packet) { return packet ^ (packet / 8 % 8); }

  [[nodiscard]] __device__ partial reduce_items(const Reducer& reducer, int first, int end) const {
    partial total = reducer.identity();
#pragma unroll 1
    for (int start = first & -packet_items; start < end; start += packet_items) {
      const wide<item> items = packets_[swizzled(static_cast<unsigned>(start) / packet_items)];
      total = reducer(
          total,
          fold_packet(reducer, masked(items, first - start, end - start, reducer.neutral()), 0));
    }
    return total;
  }

  [[nodiscard]] __device__ partial reduce_nodes(const Reducer& reducer, unsigned first,
                                                unsigned end) const {
    partial total = reducer.identity();
#pragma unroll 1
    for (int level = 0; level < levels && first < end; ++level, first /= 2, end /= 2) {
      if (first % 2 != 0) total = reducer(total, nodes_[first++]);
      if (end % 2 != 0) total = reducer(total, nodes_[--end]);
    }
#pragma unroll 1
    for (; first < end; ++first) total = reducer(total, nodes_[first]);
    return total;
  }

  wide<item> packets_[Threads * LeafPackets];
  partial nodes_[2 * Threads];  // the children of node i are 2i and 2i + 1
};

}  // namespace lanewise::detail::on_gpu
