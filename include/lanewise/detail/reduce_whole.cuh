// Reduces a whole array in one launch. Each block draws a ticket as it starts and posts a partial
// result as it ends. The holder of the last ticket knows that all the others are running, so it can
// wait for their results and fold them. The order of operations depends only on the length, the
// address modulo 16 and the device.
//
// A reducer says what is computed:
//   item, partial              types
//   identity()                 the partial result of no items
//   lift(item, position)       the partial result of one
//   operator()(a, b)           combines two partial results, in any order
//   store(slot, partial)       writes the final result
#pragma once

#include <lanewise/detail/lanes.cuh>
#include <lanewise/detail/mailbox.cuh>
#include <lanewise/detail/tuning.hpp>

#include <cuda/atomic>

#include <algorithm>
#include <cstdint>

namespace lanewise::detail {

template <class Reducer, int Items>
__device__ auto fold_packet(const Reducer& reducer,
                            const packet<typename Reducer::item, Items>& items,
                            std::int64_t first) {
  auto folded = reducer.lift(items[0], first);
  LANEWISE_UNROLL
  for (int i = 1; i < Items; ++i) folded = reducer(folded, reducer.lift(items[i], first + i));
  return folded;
}

// What one thread has seen so far. Packets arrive in ascending order. A reducer specialises this
// where it has a faster or more accurate way.
template <class Reducer>
class running_total {
 public:
  __device__ explicit running_total(const Reducer& reducer)
      : reducer_(reducer), total_(reducer.identity()) {}

  template <int Items>
  __device__ void add(const packet<typename Reducer::item, Items>& items, std::int64_t first) {
    total_ = reducer_(total_, fold_packet(reducer_, items, first));
  }

  [[nodiscard]] __device__ typename Reducer::partial value() const { return total_; }

 private:
  const Reducer& reducer_;
  typename Reducer::partial total_;
};

// Thread 0 gets the result. A barrier must separate two calls.
template <int Threads, class Reducer, class Partial>
__device__ Partial combine_block(const Reducer& reducer, Partial value) {
  constexpr int warps = Threads / warp_size;
  __shared__ shared_slots<Partial, warps> warp_totals;
  value = combine_lanes(value, warp_size, reducer);
  if (threadIdx.x % warp_size == 0) warp_totals[threadIdx.x / warp_size] = value;
  __syncthreads();
  if (threadIdx.x >= warp_size) return value;
  return combine_lanes(warp_totals[threadIdx.x % warps], warps, reducer);
}

// The blocks take turns at tiles of `tile_packets`, in which `thread` has every Tuning::threads-th.
template <class Tuning, int Items, class Reducer>
__device__ auto reduce_packets(const Reducer& reducer, const typename Reducer::item* items,
                               const packed_range<Items>& range, int tile_packets, int thread) {
  running_total<Reducer> total(reducer);
  for (std::int64_t tile = std::int64_t{blockIdx.x} * tile_packets; tile < range.packets;
       tile += std::int64_t{gridDim.x} * tile_packets) {
    const auto packets = static_cast<int>(::min(range.packets - tile, std::int64_t{tile_packets}));
    const std::int64_t first = range.packet_start(tile + thread);
    constexpr auto step_items = std::int64_t{Tuning::threads} * Items;
    packet<typename Reducer::item, Items> loaded[Tuning::packets_in_flight];
    LANEWISE_UNROLL
    for (int step = 0; step < Tuning::packets_in_flight; ++step) {
      if (step * Tuning::threads + thread >= packets) continue;
      loaded[step].template load<Tuning::hint>(items + first + step * step_items);
    }
    LANEWISE_UNROLL
    for (int step = 0; step < Tuning::packets_in_flight; ++step) {
      if (step * Tuning::threads + thread >= packets) break;
      total.add(loaded[step], first + step * step_items);
    }
  }
  return total.value();
}

template <class Tuning, int Items, class Reducer>
__device__ auto reduce_own_items(const Reducer& reducer, const typename Reducer::item* items,
                                 const packed_range<Items>& range, int tile_packets) {
  // Threads stand in for their neighbours, so that each warp reads whole cache lines. Handing the
  // results back keeps the order of operations, and so a float sum's bits, as they were.
  constexpr unsigned threads = Tuning::threads;
  const auto address = reinterpret_cast<std::uintptr_t>(items + range.head);
  const auto skew = static_cast<unsigned>(address % cache_line_bytes / widest_access);
  auto total = reduce_packets<Tuning>(reducer, items, range, tile_packets,
                                      static_cast<int>((threadIdx.x + threads - skew) % threads));
  if (skew != 0)
    total = take_from_thread<threads>(total, static_cast<int>((threadIdx.x + skew) % threads));

  if (grid_rank() >= range.edges) return total;
  const std::int64_t position = range.edge_item(grid_rank());
  return reducer(total, reducer.lift(items[position], position));
}

template <class Tuning, int Items, class Reducer, class Partial = typename Reducer::partial>
__global__ void __launch_bounds__(Tuning::threads, Tuning::blocks_per_multiprocessor)
    reduce_whole_kernel(Reducer reducer, const typename Reducer::item* items,
                        packed_range<Items> range, int tile_packets, unsigned* ticket_counter,
                        mailbox<Partial>* mailboxes) {
  using counter = cuda::atomic_ref<unsigned, cuda::thread_scope_device>;
  const bool alone = gridDim.x == 1;
  unsigned ticket = 0;  // not needed until the end, so the wait for it costs nothing
  if (!alone && threadIdx.x == 0) {
    mailboxes[blockIdx.x].prefetch();
    ticket = counter(*ticket_counter).fetch_add(1, cuda::memory_order_relaxed);
  }

  Partial total = reduce_own_items<Tuning>(reducer, items, range, tile_packets);
  total = combine_block<Tuning::threads>(reducer, total);

  if (!alone) {
    if (threadIdx.x == 0) mailboxes[blockIdx.x].post(total);
    if (__syncthreads_or(ticket == gridDim.x - 1) == 0) return;
    if (threadIdx.x == 0) counter(*ticket_counter).store(0, cuda::memory_order_relaxed);
    total = reducer.identity();
    for (unsigned block = threadIdx.x; block < gridDim.x; block += Tuning::threads) {
      total = reducer(total, mailboxes[block].take());
    }
    total = combine_block<Tuning::threads>(reducer, total);
  }
  if (threadIdx.x == 0) reducer.store(0, total);
}

template <class Tuning, int Items, class Reducer>
void launch_reduce_whole(gpu_call& call, const Reducer& reducer,
                         const typename Reducer::item* items, std::int64_t count) {
  using partial_mailbox = mailbox<typename Reducer::partial>;
  const auto range = packed_range<Items>::of(items, count);
  // One block is quickest while one tile holds everything. Beyond that, tiles shrink until every
  // multiprocessor has one.
  const std::int64_t steps = std::max<std::int64_t>(1, divide_up(range.packets, Tuning::threads));
  const std::int64_t tile_steps =
      steps <= Tuning::packets_in_flight
          ? steps
          : std::min<std::int64_t>(divide_up(steps, call.multiprocessors()),
                                   Tuning::packets_in_flight);
  const std::int64_t blocks = std::min(divide_up(steps, tile_steps),
                                       call.multiprocessors() * Tuning::blocks_per_multiprocessor);
  const auto mailbox_bytes = static_cast<std::size_t>(blocks) * sizeof(partial_mailbox);
  const mailbox_set shared = blocks > 1 ? call.mailboxes_for(mailbox_bytes) : mailbox_set{};
  detail::launch(call, reduce_whole_kernel<Tuning, Items, Reducer>, {blocks, Tuning::threads},
                 reducer, items, range, static_cast<int>(tile_steps * Tuning::threads),
                 shared.ticket_counter, static_cast<partial_mailbox*>(shared.mailboxes));
}

template <class Tuning = reduce_tuning, class Reducer>
void reduce_whole(gpu_call& call, const Reducer& reducer, const typename Reducer::item* items,
                  std::int64_t count) {
  using item = typename Reducer::item;
  if constexpr (items_per_packet<item> > 1 && alignof(item) < sizeof(item)) {
    if (!detail::is_aligned(items, sizeof(item))) {
      return launch_reduce_whole<Tuning, 1>(call, reducer, items, count);
    }
  }
  launch_reduce_whole<Tuning, items_per_packet<item>>(call, reducer, items, count);
}

}  // namespace lanewise::detail
