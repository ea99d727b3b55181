// Results for people to read.
#pragma once

#include "lab/engine/engine.hpp"

#include <string>
#include <string_view>

namespace lanewise::lab {

// Rows of a table; the first holds the headings.
using cells = std::vector<std::vector<std::string>>;

// The machines and the cache state, and what cannot run.
std::string setting_text(const engine& judge, const timing_options& options);
std::string table_text(const trial_result& result);
// The title with the size, where there is one.
std::string title_text(const trial_result& result);
// The simulator's counts. Empty if no row has any.
cells count_cells(const trial_result& result);
// The first column to the left, and the others to the right.
std::string columns_text(const cells& table);

std::string grouped(std::int64_t number);  // 1,048,576
std::string time_text(double microseconds);
std::string ratio_text(double ratio);     // 0.50x
std::string relative_text(double ratio);  // 2.00x slower
// The verdict and the interval too: 2.00x slower [1.98, 2.03]
std::string speedup_text(const speedup& gain);
std::string rate_text(double gigabytes_per_second);
std::string ceiling_label(const row& ceiling);
// Shares and averages, or "-" where there was nothing to count.
std::string divergence_text(const sim::counts& counted);
std::string sectors_text(const sim::counts& counted);
std::string conflicts_text(const sim::counts& counted);
// Breaks at spaces, and ends with a newline.
std::string wrapped(std::string_view text, std::string_view indent = "");

}  // namespace lanewise::lab
