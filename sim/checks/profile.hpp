// What the launches' instructions and requests come to, by line.
#pragma once

#include "sim/checks/finding.hpp"
#include "sim/events/events.hpp"
#include "sim/lanes.hpp"

namespace lanewise::sim {

struct request_cost {
  std::uint64_t cost = 0;  // sectors, or passes
  std::uint64_t ideal = 0;
  std::optional<std::int64_t> lane_stride = {};
};

// Of one warp's request, given the addresses of these lanes.
request_cost global_cost(const lane_values& addresses, lane_mask lanes, unsigned bytes);
request_cost shared_cost(const lane_values& addresses, lane_mask lanes, unsigned bytes);

struct tally {
  struct stream_key {
    site_id site;
    event::traffic::kind is;
    bool in_shared_memory;
    std::string array;
    unsigned item_bytes;
    std::string_view kernel;

    auto operator<=>(const stream_key&) const = default;
  };

  struct stream_total {
    std::uint64_t requests = 0;
    std::uint64_t cost = 0;
    std::uint64_t ideal = 0;
    // Of the request that wasted most.
    std::pair<std::uint64_t, std::optional<std::int64_t>> waste_and_stride = {};

    void add(const request_cost& one) {
      add({1, one.cost, one.ideal, {one.cost - one.ideal, one.lane_stride}});
    }
    void add(const stream_total& more);
  };

  std::vector<counts> by_site;
  std::map<stream_key, stream_total> traffic = {};

  void add(const tally& more);
};

}  // namespace lanewise::sim
