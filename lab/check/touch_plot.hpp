#pragma once

#include "lab/check/report.hpp"

namespace lanewise::lab {

// SVG with a row for each thread and a column for each item, and with the buffer's two ends. Long
// runs of items that no thread touched are left out. There must be a touch.
std::string touch_plot(const std::vector<sim::event::touch>& touches, const buffer_facts& buffer);

}  // namespace lanewise::lab
