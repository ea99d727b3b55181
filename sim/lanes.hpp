// A warp's worth of values.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace lanewise::sim {

inline constexpr unsigned warp_size = 32;

using lane_mask = std::uint32_t;
inline constexpr lane_mask all_lanes = 0xffff'ffff;

// Whoever reads a value narrower than 64 bits ignores the rest.
using lane_values = std::array<std::uint64_t, warp_size>;

constexpr bool has_lane(lane_mask lanes, unsigned lane) { return (lanes >> lane & 1) != 0; }
constexpr unsigned first_lane(lane_mask lanes) {
  return static_cast<unsigned>(std::countr_zero(lanes));
}

// Without the POPCNT instruction, std::popcount is a call.
constexpr unsigned lane_count(lane_mask lanes) {
  return lanes == all_lanes ? warp_size : static_cast<unsigned>(std::popcount(lanes));
}

constexpr std::uint64_t low_bits(unsigned count) {
  return count >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1;
}

constexpr std::uint64_t sign_extended(std::uint64_t value, unsigned bits) {
  return static_cast<std::uint64_t>(static_cast<std::int64_t>(value << (64 - bits)) >> (64 - bits));
}

// for (const unsigned lane : lanes_in(mask))
class lanes_in {
 public:
  explicit constexpr lanes_in(lane_mask lanes) : lanes_(lanes) {}

  [[nodiscard]] constexpr lanes_in begin() const { return *this; }
  [[nodiscard]] static constexpr lanes_in end() { return lanes_in(0); }
  constexpr unsigned operator*() const { return first_lane(lanes_); }
  constexpr void operator++() { lanes_ &= lanes_ - 1; }
  constexpr bool operator==(const lanes_in&) const = default;

 private:
  lane_mask lanes_;
};

template <class Action>
void for_lanes(lane_mask lanes, Action action) {
  if (lanes == all_lanes) {
#pragma GCC ivdep
    for (unsigned lane = 0; lane < warp_size; ++lane) action(lane);
  } else {
    for (const unsigned lane : lanes_in(lanes)) action(lane);
  }
}

}  // namespace lanewise::sim

// For a loop over all lanes: it is compiled again for wider vectors, and chosen when it is loaded.
#ifdef __x86_64__
#define LANEWISE_VECTORISED [[gnu::target_clones("avx2", "default")]]
#else
#define LANEWISE_VECTORISED
#endif
