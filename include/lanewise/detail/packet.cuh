// Wide accesses: several items that one instruction loads or stores, and the ragged ends around
// them.
#pragma once

#include <lanewise/detail/launch.cuh>
#include <lanewise/detail/tuning.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace lanewise::detail {

inline constexpr std::size_t widest_access = 16;
inline constexpr std::size_t cache_line_bytes = 128;

template <std::size_t Bytes>
using word_t = std::conditional_t<
    Bytes == 1, std::uint8_t,
    std::conditional_t<Bytes == 2, std::uint16_t,
                       std::conditional_t<Bytes == 4, std::uint32_t,
                                          std::conditional_t<Bytes == 8, uint2, uint4>>>>;

// How many items of every one of these types fit one access; 1 if any of them has an odd size.
template <class... T>
inline constexpr int items_per_packet = [] {
  std::size_t largest = 1;
  for (const std::size_t bytes : {sizeof(T)...}) {
    if (widest_access % bytes != 0) return 1;
    largest = bytes > largest ? bytes : largest;
  }
  return static_cast<int>(widest_access / largest);
}();

template <class T>
struct bytes_of {
  unsigned char bytes[sizeof(T)];
};

// Reads a T from memory of another type. T needs no default constructor.
template <class T>
__device__ T read_as(const void* source) {
  if constexpr (std::is_trivially_default_constructible_v<T>) {
    T value;
    memcpy(static_cast<void*>(&value), source, sizeof(T));
    return value;
  } else {
    return detail::bit_cast<T>(read_as<bytes_of<T>>(source));
  }
}

// Consecutive items in registers. Index it with constants only, or it moves to local memory.
template <class T, int Items>
struct packet {
  static constexpr std::size_t bytes = sizeof(T) * Items;
  static constexpr std::size_t alignment = Items > 1 ? bytes : alignof(T);
  using word = word_t<alignment>;
  static constexpr int word_count = bytes / sizeof(word);

  word words[word_count];

  __device__ T operator[](int item) const {
    return read_as<T>(reinterpret_cast<const unsigned char*>(words) + item * sizeof(T));
  }

  __device__ void set(int item, const T& value) {
    memcpy(reinterpret_cast<unsigned char*>(words) + item * sizeof(T), &value, sizeof(T));
  }

  template <cache_hint Hint = cache_hint::normal>
  __device__ void load(const T* aligned) {
    const auto* source = reinterpret_cast<const word*>(aligned);
    LANEWISE_UNROLL
    for (int i = 0; i < word_count; ++i) {
      words[i] = Hint == cache_hint::streaming ? __ldcs(source + i) : source[i];
    }
  }

  // Reads whole 32-bit words, so up to 3 bytes on either side must be readable too.
  __device__ void load_unaligned(const T* items) {
    if constexpr (bytes % 4 == 0) {
      constexpr int count = bytes / 4;
      const unsigned skew = alignof(T) < 4 ? reinterpret_cast<std::uintptr_t>(items) % 4 : 0;
      const auto* source =
          reinterpret_cast<const std::uint32_t*>(reinterpret_cast<const char*>(items) - skew);
      std::uint32_t loaded[count + 1];
      LANEWISE_UNROLL
      for (int i = 0; i < count; ++i) loaded[i] = source[i];
      loaded[count] = skew != 0 ? source[count] : 0;
      LANEWISE_UNROLL
      for (int i = 0; i < count; ++i)
        loaded[i] = __funnelshift_r(loaded[i], loaded[i + 1], 8 * skew);
      memcpy(words, loaded, bytes);
    } else {
      LANEWISE_UNROLL
      for (int i = 0; i < Items; ++i) set(i, items[i]);
    }
  }

  template <cache_hint Hint = cache_hint::normal>
  __device__ void store(T* aligned) const {
    auto* target = reinterpret_cast<word*>(aligned);
    LANEWISE_UNROLL
    for (int i = 0; i < word_count; ++i) {
      if constexpr (Hint == cache_hint::streaming) {
        __stcs(target + i, words[i]);
      } else {
        target[i] = words[i];
      }
    }
  }
};

template <class T>
__device__ packet<T, 1> load_item(const T* item) {
  packet<T, 1> single;
  single.load(item);
  return single;
}

LANEWISE_HOST_DEVICE inline bool is_aligned(const void* pointer, std::size_t alignment) {
  return reinterpret_cast<std::uintptr_t>(pointer) % alignment == 0;
}

// An array cut into a head of single items, aligned packets, and a tail of single items.
template <int Items, class Count = std::int64_t>
struct packed_range {
  Count head;
  Count packets;
  Count edges;  // head and tail together

  // The head and the tail each keep at least `margin` items. Unless Items is 1, the array must be
  // aligned to the size of its items.
  template <class T>
  LANEWISE_HOST_DEVICE static packed_range of(const T* items, Count count, Count margin = 0) {
    const auto past_boundary = reinterpret_cast<std::uintptr_t>(items) / sizeof(T) % Items;
    const Count head = static_cast<Count>((Items - past_boundary) % Items) + margin;
    if (count < head + margin) return {count, 0, count};
    const Count packets = (count - head - margin) / Items;
    return {head, packets, count - packets * Items};
  }

  [[nodiscard]] __device__ Count packet_start(Count packet) const { return head + packet * Items; }

  [[nodiscard]] __device__ Count edge_item(Count edge) const {
    return edge < head ? edge : edge + packets * Items;
  }
};

}  // namespace lanewise::detail
