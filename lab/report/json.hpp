// Results for programs to read. docs/studies.md lists the fields, which stay once released.
#pragma once

#include "lab/engine/engine.hpp"

#include <nlohmann/json.hpp>

namespace lanewise::lab {

using json = nlohmann::ordered_json;

inline constexpr int report_schema = 1;

// The fields that every report of timings starts with.
json report_json(const engine& judge, const timing_options& options);
json table_json(const trial_result& result);
// Null unless it was timed.
json timing_json(const trial_result& result, const row& one);
json counts_json(const sim::counts& counted);
json speedup_json(const speedup& gain);

std::string json_text(const json& report);

}  // namespace lanewise::lab
