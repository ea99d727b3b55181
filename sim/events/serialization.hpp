// Each event's fields, listed once for the sender and the receiver.
#pragma once

#include "sim/events/events.hpp"

#include <nlohmann/json.hpp>

template <class T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(json& made, const std::optional<T>& value) {
    made = value ? json(*value) : json();
  }
  static void from_json(const json& given, std::optional<T>& value) {
    value = given.is_null() ? std::nullopt : std::optional(given.get<T>());
  }
};

namespace lanewise::debug {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(address, file, offset)
}  // namespace lanewise::debug

namespace lanewise::sim {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(counts, warp_instructions, thread_instructions, branches,
                                   divergent_branches, global_requests, global_sectors,
                                   shared_requests, bank_conflicts)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(thread_name, block, thread)
}  // namespace lanewise::sim

namespace lanewise::sim::event {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(place, role, file, line, on_host)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(item, array, index, first_index, count, bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(buffer, name, bytes, allocated, freed, item)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(argument, name, value)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(launch, number, kernel, grid, block, dynamic_shared_bytes,
                                   scalars, at)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(touch, offset, bytes, by, writes, at_fault, file, line)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(finding, id, kind, message, kernel, by, places, buffer, count,
                                   if_vector_bytes, ends_launch, launch, device_stack, touches)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(note, message, at)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(blind_spot_met, which, at)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(refusal, id, call, has_result, error, why, at, count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(error_fetched, refusal, call, at)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(kernel_registered, name)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(kernel_first_launched, name, optimised, has_lines, file, line)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(traffic, is, in_shared_memory, array, item_bytes, requests, cost,
                                   ideal_cost, lane_stride, kernel)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(line_counts, file, line, counted, traffic)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(long_launch, launch, seconds_left)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(progress, activity)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(resources_wanted, architecture)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(crashed, at, on_device_memory)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(stopping, why)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(function_resources, registers, stack_bytes)
}  // namespace lanewise::sim::event
