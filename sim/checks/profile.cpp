#include "sim/checks/profile.hpp"

#include <algorithm>
#include <bit>
#include <span>

namespace lanewise::sim {
namespace {

constexpr unsigned sector_bytes = 32;
constexpr unsigned bank_bytes = 4;
constexpr unsigned banks = 32;

// The different values of address / unit among these lanes. The unit is a power of two.
std::span<const std::uint64_t> distinct(lane_values& room, const lane_values& addresses,
                                        lane_mask lanes, unsigned unit) {
  auto* end = room.data();
  const int shift = std::countr_zero(unit);
  for (const unsigned lane : lanes_in(lanes)) *end++ = addresses[lane] >> shift;
  if (!std::is_sorted(room.data(), end)) std::sort(room.data(), end);
  return {room.data(), std::unique(room.data(), end)};
}

// The step that most neighbours have. A warp may span several rows of its block.
std::optional<std::int64_t> stride_of(const lane_values& addresses, lane_mask lanes) {
  const lane_mask with_next = lanes & lanes >> 1;
  if (with_next == 0) return std::nullopt;
  const auto step_at = [&](unsigned lane) { return addresses[lane + 1] - addresses[lane]; };
  const std::uint64_t first = step_at(first_lane(with_next));
  unsigned agreeing = 0;
  for (const unsigned lane : lanes_in(with_next)) agreeing += step_at(lane) == first ? 1 : 0;
  if (4 * agreeing < 3 * lane_count(with_next)) return std::nullopt;
  return static_cast<std::int64_t>(first);
}

}  // namespace

request_cost global_cost(const lane_values& addresses, lane_mask lanes, unsigned bytes) {
  lane_values room;
  const std::uint64_t wanted_bytes = distinct(room, addresses, lanes, bytes).size() * bytes;
  return {distinct(room, addresses, lanes, sector_bytes).size(),
          (wanted_bytes + sector_bytes - 1) / sector_bytes, stride_of(addresses, lanes)};
}

// Wide accesses are served a half or a quarter of a warp at a time. Lanes that want the same word
// share a pass.
request_cost shared_cost(const lane_values& addresses, lane_mask lanes, unsigned bytes) {
  const unsigned unit = std::max(bytes, bank_bytes);
  const unsigned group = banks * bank_bytes / unit;
  request_cost made{.lane_stride = stride_of(addresses, lanes)};
  for (unsigned first = 0; first < warp_size; first += group) {
    lane_values room;
    std::array<unsigned, banks> wanted{};
    for (const std::uint64_t index :
         distinct(room, addresses, lanes & static_cast<lane_mask>(low_bits(group) << first), unit))
      ++wanted[index % group];
    made.cost += std::ranges::max(wanted);
    made.ideal += std::min(std::ranges::max(wanted), 1U);
  }
  return made;
}

void tally::stream_total::add(const stream_total& more) {
  requests += more.requests;
  cost += more.cost;
  ideal += more.ideal;
  waste_and_stride = std::max(waste_and_stride, more.waste_and_stride);
}

void tally::add(const tally& more) {
  by_site.resize(std::max(by_site.size(), more.by_site.size()));
  for (std::size_t site = 0; site < more.by_site.size(); ++site)
    by_site[site] += more.by_site[site];
  for (const auto& [key, total] : more.traffic) traffic[key].add(total);
}

}  // namespace lanewise::sim
