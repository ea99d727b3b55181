// The kernel behind transform and whole-array gather. Its function takes the position of a packet
// and that packet of each input, and returns the packet of the output. Edges are packets of one.
#pragma once

#include <lanewise/detail/packet.cuh>
#include <lanewise/detail/tuning.hpp>

#include <algorithm>
#include <cstdint>

namespace lanewise::detail {

// How one instance of the kernel divides its work.
template <class Tuning, int Items, bool InputsAligned, class... In>
struct map_layout {
  static constexpr int threads = Tuning::threads;
  static constexpr int items = Items;
  static constexpr bool inputs_aligned = InputsAligned;
  static constexpr int packets_per_thread =
      std::clamp<int>(Tuning::input_bytes_per_thread / (Items * (sizeof(In) + ...)), 1,
                      Tuning::most_packets_per_thread);
  static constexpr int packets_per_block = threads * packets_per_thread;
  static constexpr cache_hint hint = Tuning::hint;

  __device__ static std::int64_t packet_index(int step) {
    return std::int64_t{blockIdx.x} * packets_per_block + (step * threads + threadIdx.x);
  }
};

// One thread's packets of one input, all requested before any is used.
template <class Layout, class T>
struct map_input {
  packet<T, Layout::items> packets[Layout::packets_per_thread];

  __device__ map_input(const T* in, const packed_range<Layout::items>& range) {
    LANEWISE_UNROLL
    for (int step = 0; step < Layout::packets_per_thread; ++step) {
      const std::int64_t index = Layout::packet_index(step);
      if (index >= range.packets) break;
      if constexpr (Layout::inputs_aligned) {
        packets[step].template load<Layout::hint>(in + range.packet_start(index));
      } else {
        packets[step].load_unaligned(in + range.packet_start(index));
      }
    }
  }
};

template <class Layout, class Function, class Out, class... Inputs>
__device__ void map_packets(Function& function, const packed_range<Layout::items>& range, Out* out,
                            const Inputs&... inputs) {
  packet<Out, Layout::items> results[Layout::packets_per_thread];
  LANEWISE_UNROLL
  for (int step = 0; step < Layout::packets_per_thread; ++step) {
    const std::int64_t index = Layout::packet_index(step);
    if (index >= range.packets) break;
    results[step] = function(range.packet_start(index), inputs.packets[step]...);
  }
  // Storing last lets the loads inside `function` overlap.
  LANEWISE_UNROLL
  for (int step = 0; step < Layout::packets_per_thread; ++step) {
    const std::int64_t index = Layout::packet_index(step);
    if (index >= range.packets) break;
    results[step].template store<Layout::hint>(out + range.packet_start(index));
  }
}

// A thread reads only the items that it writes, or inputs that nobody writes: `out` may be an
// input.
template <class Layout, class Function, class Out, class... In>
__global__ void __launch_bounds__(Layout::threads)
    map_kernel(Function function, packed_range<Layout::items> range, Out* out, const In*... in) {
  map_packets<Layout>(function, range, out, map_input<Layout, In>(in, range)...);
  if (blockIdx.x == 0 && threadIdx.x < range.edges) {
    const std::int64_t position = range.edge_item(threadIdx.x);
    function(position, detail::load_item(in + position)...).store(out + position);
  }
}

template <class Tuning, int Items, bool InputsAligned, class Function, class Out, class... In>
void launch_map(const gpu_call& call, const Function& function, std::int64_t count, Out* out,
                const In*... in) {
  using layout = map_layout<Tuning, Items, InputsAligned, In...>;
  static_assert(layout::threads >= 4 * Items, "one block must cover the head and the tail");
  // The margin keeps an unaligned load's extra bytes inside the input.
  const auto range = packed_range<Items>::of(out, count, InputsAligned ? 0 : Items);
  const auto blocks =
      std::max<std::int64_t>(1, divide_up(range.packets, layout::packets_per_block));
  detail::launch(call, map_kernel<layout, Function, Out, In...>, {blocks, layout::threads},
                 function, range, out, in...);
}

template <class Tuning = map_tuning, class Function, class Out, class... In>
void map(const gpu_call& call, const Function& function, std::int64_t count, Out* out,
         const In*... in) {
  if (count == 0) return;
  constexpr int items = items_per_packet<Out, In...>;
  if constexpr (items > 1) {
    // A struct may be less aligned than it is long. Then no run of them starts on a boundary.
    if constexpr (alignof(Out) < sizeof(Out)) {
      if (!detail::is_aligned(out, sizeof(Out))) {
        return launch_map<Tuning, 1, true>(call, function, count, out, in...);
      }
    }
    const std::int64_t head = packed_range<items>::of(out, count).head;
    if (!(detail::is_aligned(in + head, items * sizeof(In)) && ...)) {
      return launch_map<Tuning, items, false>(call, function, count, out, in...);
    }
  }
  launch_map<Tuning, items, true>(call, function, count, out, in...);
}

}  // namespace lanewise::detail
