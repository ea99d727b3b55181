#pragma once

#include "lab/check/report.hpp"
#include "lab/report/json.hpp"

namespace lanewise::lab {

std::string check_text(const check_report& report);
// docs/check.md lists the fields, which stay once released.
json check_json(const check_report& report);

}  // namespace lanewise::lab
