#include "sim/checks/profile.hpp"

#include "sim/memory/windows.hpp"

#include <algorithm>
#include <span>

namespace lanewise::sim {
namespace {

constexpr unsigned sector_bytes = 32;
constexpr unsigned bank_bytes = 4;
constexpr unsigned banks = 32;

// The different values of address / unit among these lanes.
std::span<const std::uint64_t> distinct(lane_values& room, const lane_values& addresses,
                                        lane_mask lanes, unsigned unit) {
  auto* end = room.data();
  for (const unsigned lane : lanes_in(lanes)) *end++ = addresses[lane] / unit;
  std::sort(room.data(), end);
  return {room.data(), std::unique(room.data(), end)};
}

// Wide accesses are served a half or a quarter of a warp at a time. Lanes that want the same word
// share a pass.
std::uint64_t conflicts(const lane_values& addresses, lane_mask lanes, unsigned bytes) {
  const unsigned unit = std::max(bytes, bank_bytes);
  const unsigned group = banks * bank_bytes / unit;
  std::uint64_t extra_passes = 0;
  for (unsigned first = 0; first < warp_size; first += group) {
    lane_values room;
    std::array<unsigned, banks> wanted{};
    for (const std::uint64_t index : distinct(
             room, addresses, lanes & static_cast<lane_mask>(low_bits(group) << first), unit)) {
      ++wanted[index % group];
    }
    extra_passes += std::max(std::ranges::max(wanted), 1U) - 1;
  }
  return extra_passes;
}

}  // namespace

void count_request(counts& total, const lane_values& addresses, lane_mask lanes, unsigned bytes) {
  const auto lanes_of = [&](window which) {
    lane_mask found = 0;
    for (const unsigned lane : lanes_in(lanes)) {
      if (addresses[lane] >> window_shift == static_cast<std::uint64_t>(which)) found |= 1U << lane;
    }
    return found;
  };
  if (const lane_mask global = lanes_of(window::global); global != 0) {
    lane_values room;
    ++total.global_requests;
    total.global_sectors += distinct(room, addresses, global, sector_bytes).size();
  }
  if (const lane_mask shared = lanes_of(window::shared); shared != 0) {
    ++total.shared_requests;
    total.bank_conflicts += conflicts(addresses, shared, bytes);
  }
}

}  // namespace lanewise::sim
