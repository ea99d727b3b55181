// Loading a block's tile into registers, from items whose width is known only at run time. The
// width is tested once, outside the loop, so that all of a thread's loads are in flight together.
#pragma once

#include "core/index_list.hpp"

#include <lanewise/detail/packet.cuh>

#include <cstdint>

namespace lanewise::detail::on_gpu {

// A tile in striped order: step `i` of thread `t` is item `i * Threads + t`.
template <int Threads, int Steps>
struct striped_tile {
  static constexpr int threads = Threads;
  static constexpr int steps = Steps;
  static constexpr int capacity = Threads * Steps;

  // The tile that starts at `start`, of an array that ends at `end`.
  __device__ striped_tile(std::int64_t start, std::int64_t end)
      : first(start), count(static_cast<int>(::min(end - start, std::int64_t{capacity}))) {}

  __device__ static int place(int step) { return step * Threads + static_cast<int>(threadIdx.x); }
  [[nodiscard]] __device__ bool has(int step) const { return place(step) < count; }
  [[nodiscard]] __device__ std::int64_t position(int step) const {
    return first + threadIdx.x + step * Threads;
  }

  std::int64_t first;
  int count;
};

// Items of 1, 2, 4 or 8 bytes, as bits.
template <class Void>
struct bit_array {
  Void* data;
  int item_bytes;

  // Calls `action` with a pointer to unsigned items. None is wider than `Word`.
  template <class Word, class Action>
  __device__ void with_items(Action action) const {
    const auto as = [this]<class Bits>(Bits) {
      return static_cast<std::conditional_t<std::is_const_v<Void>, const Bits, Bits>*>(data);
    };
    if constexpr (sizeof(Word) == 8) {
      if (item_bytes == 8) return action(as(std::uint64_t{}));
    }
    if (item_bytes == 4) return action(as(std::uint32_t{}));
    item_bytes == 2 ? action(as(std::uint16_t{})) : action(as(std::uint8_t{}));
  }
};

using bit_source = bit_array<const void>;
using bit_target = bit_array<void>;

LANEWISE_HOST_DEVICE inline bit_source bits_of(const integer_list& integers) {
  return {integers.address(0), integers.item_bytes()};
}

// Zero-extends. Steps past the end of the tile get 0. A tile is anything with `has` and `position`.
template <class Tile, class Word, int Steps>
__device__ void load_tile(const bit_source& source, const Tile& tile, Word (&loaded)[Steps]) {
  source.with_items<Word>([&](const auto* items) {
    LANEWISE_UNROLL
    for (int step = 0; step < Steps; ++step)
      loaded[step] = tile.has(step) ? items[tile.position(step)] : 0;
  });
}

template <class Tile, class Word, int Steps>
__device__ void store_tile(const bit_target& target, const Tile& tile, const Word (&words)[Steps]) {
  target.with_items<Word>([&]<class Bits>(Bits* items) {
    LANEWISE_UNROLL
    for (int step = 0; step < Steps; ++step) {
      if (tile.has(step)) items[tile.position(step)] = static_cast<Bits>(words[step]);
    }
  });
}

__device__ inline void prefetch_to_l2(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

// Every thread calls it, and asks for one cache line of items [first, end) at most.
__device__ inline void prefetch_lines(const integer_list& integers, std::int64_t first,
                                      std::int64_t end) {
  const auto* line =
      static_cast<const char*>(integers.address(first)) + threadIdx.x * cache_line_bytes;
  if (line < integers.address(end)) prefetch_to_l2(line);
}

// Out of line, which keeps the usual path short however far it is unrolled.
__noinline__ __device__ inline std::int64_t unusual_row(index_rule rule, std::uint64_t bits) {
  return rule.row(bits);
}

// The rows that a tile of indices names. Steps past its end get index_rule::no_row, like padding.
template <class Tile, class Row, int Steps>
__device__ void load_rows(const index_list& indices, const Tile& tile, Row (&rows)[Steps]) {
  std::uint64_t bits[Steps];
  load_tile(bits_of(indices), tile, bits);
  LANEWISE_UNROLL
  for (int step = 0; step < Steps; ++step) {
    rows[step] = static_cast<Row>(bits[step]);
    if (!tile.has(step) || !indices.rule.is_plain(bits[step])) [[unlikely]] {
      rows[step] = static_cast<Row>(tile.has(step) ? unusual_row(indices.rule, bits[step])
                                                   : index_rule::no_row);
    }
  }
}

}  // namespace lanewise::detail::on_gpu
