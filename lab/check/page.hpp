#pragma once

#include "lab/check/report.hpp"

namespace lanewise::lab {

// A check's report as one self-contained page, with a drawing for each finding in a buffer.
std::string check_page(const check_report& report, const std::string& program);

}  // namespace lanewise::lab
