// Reverses one row of single words. Whoever stores an item has loaded it and its mirror image
// first, so `out` may be `in`.
#pragma once

#include "gpu/covering_packets.cuh"
#include "reverse/tuning.hpp"

namespace lanewise::detail::on_gpu {

template <class Item>
__device__ wide<Item> flipped(const wide<Item>& items) {
  wide<Item> result;
  if constexpr (sizeof(Item) < 4) {
    const auto flip = [](unsigned word) {
      return __byte_perm(word, 0, sizeof(Item) == 1 ? 0x0123 : 0x1032);
    };
    const uint4 all = items.words[0];
    result.words[0] = {flip(all.w), flip(all.z), flip(all.y), flip(all.x)};
  } else {
    constexpr int count = items_per_packet<Item>;
    LANEWISE_UNROLL
    for (int i = 0; i < count; ++i) result.set(i, items[count - 1 - i]);
  }
  return result;
}

// For arrays that start and end on 16-byte boundaries: each thread swaps two packets.
template <class Item>
__global__ void reverse_packets_kernel(const Item* in, Item* out, std::int64_t count) {
  const std::int64_t front = grid_rank() * items_per_packet<Item>;
  const std::int64_t back = count - items_per_packet<Item> - front;
  if (front > back) return;
  wide<Item> front_items;
  wide<Item> back_items;
  front_items.load(in + front);
  back_items.load(in + back);
  flipped(back_items).store(out + front);
  flipped(front_items).store(out + back);
}

// A run of items at any alignment, on its way through shared memory: a packet for each thread, and
// the ragged ends item by item, because the bytes next to them belong to another block.
template <class Item>
class staged_run {
 public:
  static constexpr int packet_items = items_per_packet<Item>;
  static constexpr int capacity = reverse_tuning::threads * packet_items;
  // A packet's worth of slack lets items keep their alignment, and covers unaligned loads.
  struct alignas(widest_access) storage {
    Item items[capacity + packet_items];
  };

  // Only requests the items, so that a second tile's requests follow at once.
  __device__ staged_run(const Item* source, int count, storage& shared)
      : own_(source, count),
        count_(count),
        staged_(shared.items +
                reinterpret_cast<std::uintptr_t>(source) / sizeof(Item) % packet_items) {
    if (own_.has_packet) packet_.load(source + own_.packet_start);
    if (own_.has_edge) edge_ = source[own_.edge];
  }

  __device__ void stage() const {
    if (own_.has_packet) packet_.store(staged_ + own_.packet_start);
    if (own_.has_edge) staged_[own_.edge] = edge_;
  }

  __device__ void store_reversed(Item* target) const {
    const share own(target, count_);
    if (own.has_packet) {
      wide<Item> items;
      items.load_unaligned(staged_ + (count_ - packet_items - own.packet_start));
      flipped(items).store(target + own.packet_start);
    }
    if (own.has_edge) target[own.edge] = staged_[count_ - 1 - own.edge];
  }

 private:
  // This thread's part of a run.
  struct share {
    __device__ share(const Item* run, int count) {
      const auto range = packed_range<packet_items, int>::of(run, count);
      const auto thread = static_cast<int>(threadIdx.x);
      has_packet = thread < range.packets;
      has_edge = thread < range.edges;
      packet_start = range.packet_start(thread);
      edge = range.edge_item(thread);
    }

    bool has_packet;
    bool has_edge;
    int packet_start;
    int edge;
  };

  share own_;
  int count_;
  Item* staged_;
  wide<Item> packet_{};
  Item edge_{};
};

// For any alignment: each block swaps a tile of the front half with its mirror image. The first
// tile is `lead` items short, which puts the others on cache-line boundaries.
template <class Item>
__global__ void __launch_bounds__(reverse_tuning::threads)
    reverse_tiles_kernel(const Item* in, Item* out, std::int64_t count, int lead) {
  __shared__ typename staged_run<Item>::storage shared[2];
  const std::int64_t nominal = std::int64_t{blockIdx.x} * staged_run<Item>::capacity - lead;
  const std::int64_t front = ::max(nominal, std::int64_t{0});
  const std::int64_t front_end = ::min(nominal + staged_run<Item>::capacity, divide_up(count, 2));
  const std::int64_t back = count - front_end;
  const auto items = static_cast<int>(front_end - front);

  const staged_run<Item> front_tile(in + front, items, shared[0]);
  const staged_run<Item> back_tile(in + back, items, shared[1]);
  front_tile.stage();
  back_tile.stage();
  __syncthreads();
  back_tile.store_reversed(out + front);
  front_tile.store_reversed(out + back);
}

template <class Item>
void reverse_tiles(const gpu_call& call, const Item* in, Item* out, std::int64_t count) {
  const auto lead =
      static_cast<int>(reinterpret_cast<std::uintptr_t>(out) % cache_line_bytes / sizeof(Item));
  const std::int64_t blocks = divide_up(lead + divide_up(count, 2), staged_run<Item>::capacity);
  launch(call, reverse_tiles_kernel<Item>, {blocks, reverse_tuning::threads}, in, out, count, lead);
}

template <class Item>
void reverse_whole(const gpu_call& call, const Item* in, Item* out, std::int64_t count) {
  constexpr int packet_items = items_per_packet<Item>;
  if constexpr (packet_items > 1) {
    if (!is_aligned(in, widest_access) || !is_aligned(out, widest_access) ||
        count % packet_items != 0) {
      return reverse_tiles(call, in, out, count);
    }
  }
  const std::int64_t pairs = divide_up(count / packet_items, 2);
  launch(call, reverse_packets_kernel<Item>,
         {divide_up(pairs, reverse_tuning::threads), reverse_tuning::threads}, in, out, count);
}

}  // namespace lanewise::detail::on_gpu
