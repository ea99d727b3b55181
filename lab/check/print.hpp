#pragma once

#include "lab/check/report.hpp"
#include "lab/report/json.hpp"

namespace lanewise::lab {

// One line, for while the program runs. The report has the rest.
std::string early_finding_text(const check_finding& one);
std::string check_text(const check_report& report);
// docs/check.md lists the fields, which stay once released.
json check_json(const check_report& report);

}  // namespace lanewise::lab
