// What each scatter does to one slot. Updates meet in the slot's cell, whose words lie `stride`
// apart and are all zero until the first one comes. A rule has these members:
//
//   payload, word, words     what an update brings, and the type and number of a cell's words
//   add(cell, payload)       many threads may call it at once
//   move(cell, target)       adds one cell to another in the same way, and empties the first
//   finish(cell, old)        empties the cell, and returns the bits of the slot's new value
#pragma once

#include "core/ordering.hpp"
#include "exact/cell.cuh"
#include "scatter/updates.cuh"

namespace lanewise::detail::on_gpu {

template <class Word>
struct cell_of {
  Word* first;
  int stride;

  [[nodiscard]] __device__ Word take(int word = 0) const {
    const Word value = first[word * stride];
    first[word * stride] = 0;
    return value;
  }
};

// A float's cell serves the half types too.
template <class Number>
struct exact_rule {
  using payload = float_bits<Number>;
  using word = unsigned;
  using cell_type = exact_cell<Number>;
  static constexpr int words = cell_type::words;

  item_type type;

  __device__ void add(cell_of<word> cell, payload bits) const {
    cell_type(cell.first, cell.stride).add(number_of(bits));
  }

  __device__ static void move(cell_of<word> cell, cell_of<word> target) {
    cell_type(cell.first, cell.stride).move_into({target.first, target.stride});
  }

  [[nodiscard]] __device__ std::uint64_t finish(cell_of<word> cell, std::uint64_t old) const {
    const cell_type sum(cell.first, cell.stride);
    if (sum.is_empty()) return old;
    const Number old_value = number_of(static_cast<payload>(old));
    auto bounds = enclosure<Number>::empty();
    bounds.add(old_value);
    std::uint64_t bits = 0;
    if (!sum.enclose(bounds) || !try_to_round(bounds, type, bits)) [[unlikely]] {
      sum.add(old_value);
      bits = cell_type::round(sum, float_format::of(type));
    }
    sum.clear();
    return bits;
  }

 private:
  [[nodiscard]] __device__ Number number_of(payload bits) const {
    if constexpr (sizeof(Number) == sizeof(float)) {
      const auto half = static_cast<std::uint16_t>(bits);
      if (type.kind == item_kind::brain_float) return bit_cast<bfloat16>(half);
      if (type.bytes == sizeof(float16)) return bit_cast<float16>(half);
    }
    return bit_cast<Number>(bits);
  }
};

// Integers wrap. Shared memory adds only 32 bits at a time, so wider ones pass a carry.
template <class Payload>
struct integer_rule {
  using payload = Payload;
  using word = unsigned;
  static constexpr int words = sizeof(Payload) == 8 ? 2 : 1;

  __device__ static void add(cell_of<word> cell, payload addend) {
    const auto low = static_cast<word>(addend);
    [[maybe_unused]] const word before = atomicAdd(cell.first, low);
    if constexpr (words == 2) {
      const auto high = static_cast<word>((addend + before) >> 32);
      if (high != 0) atomicAdd(cell.first + cell.stride, high);
    }
  }

  __device__ static void move(cell_of<word> cell, cell_of<word> target) {
    if (const std::uint64_t sum = finish(cell, 0)) add(target, static_cast<payload>(sum));
  }

  __device__ static std::uint64_t finish(cell_of<word> cell, std::uint64_t old) {
    return old + cell.take() + (words == 2 ? std::uint64_t{cell.take(1)} << 32 : 0);
  }
};

// Of fewer than 2^32 updates. The lanes of a warp that add a constant 1 to one word do so at once.
struct counting_rule : integer_rule<unsigned> {
  __device__ static void add(cell_of<word> cell, payload /*one*/) { atomicAdd(cell.first, 1); }
};

// A cell that keeps the greatest of what it is given.
template <class Payload>
struct greatest_wins {
  using payload = Payload;
  using word = std::conditional_t<sizeof(Payload) == 8, unsigned long long, unsigned>;
  static constexpr int words = 1;

  __device__ static void add(cell_of<word> cell, payload value) { atomicMax(cell.first, value); }

  __device__ static void move(cell_of<word> cell, cell_of<word> target) {
    if (const word value = cell.take()) add(target, value);
  }
};

// min or max. The cell holds the complement of the winner's key.
template <class Bits, class Base = greatest_wins<typename ordering<Bits>::word>>
struct extreme_rule : Base {
  ordering<Bits> order;

  __device__ void add(cell_of<typename Base::word> cell, typename Base::payload bits) const {
    Base::add(cell, ~order.key(static_cast<Bits>(bits)));
  }

  [[nodiscard]] __device__ std::uint64_t finish(cell_of<typename Base::word> cell,
                                                std::uint64_t old) const {
    const auto key = static_cast<typename Base::payload>(~cell.take());
    return key < order.key(static_cast<Bits>(old)) ? order.bits(key) : old;
  }
};

// The last update wins. Its payload holds its value, or else only says where that is.
struct assigning_rule : greatest_wins<std::uint64_t> {
  integer_list values;
  payload_kind kind;
  bool is_scalar;

  [[nodiscard]] __device__ std::uint64_t finish(cell_of<word> cell, std::uint64_t old) const {
    const std::uint64_t last = cell.take();
    if (last == 0) return old;
    if (kind == payload_kind::position_and_value) return last;
    return values.bits(is_scalar ? 0 : static_cast<std::int64_t>(last - 1));
  }
};

}  // namespace lanewise::detail::on_gpu
