#pragma once

#include "lab/compare/report.hpp"
#include "lab/report/html.hpp"
#include "lab/report/json.hpp"

namespace lanewise::lab {

std::string compare_text(const compare_report& report);
page compare_page(const compare_report& report, const std::string& program);
// docs/compare.md lists the fields, which stay once released.
json compare_json(const compare_report& report);

}  // namespace lanewise::lab
