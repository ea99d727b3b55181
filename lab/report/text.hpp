// Results for people to read.
#pragma once

#include "lab/engine/engine.hpp"

#include <string>
#include <string_view>

namespace lanewise::lab {

// The machines and the cache state, and what cannot run.
std::string setting_text(const engine& judge, const timing_options& options);
std::string table_text(const trial_result& result);

std::string grouped(std::int64_t number);  // 1,048,576
std::string time_text(double microseconds);
std::string ratio_text(double ratio);
// Shares and averages, or "-" where there was nothing to count.
std::string divergence_text(const sim::counts& counted);
std::string sectors_text(const sim::counts& counted);
std::string conflicts_text(const sim::counts& counted);
// Breaks at spaces, and ends with a newline.
std::string wrapped(std::string_view text, std::string_view indent = "");

}  // namespace lanewise::lab
