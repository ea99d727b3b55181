#pragma once

#include "lab/compare/report.hpp"
#include "lab/report/html.hpp"
#include "lab/report/json.hpp"

namespace lanewise::lab {

std::vector<std::string> notes_on_shapes_left_out(const compare_report& report);
// Empty if every pair agrees.
std::string first_difference_in(const compare_report& report);
std::string compare_text(const compare_report& report);
// `sizes` is what --vary found, if it was given.
page compare_page(const compare_report& report, const std::string& program,
                  const std::string& sizes);
// docs/compare.md lists the fields, which stay once released.
json compare_json(const compare_report& report);

}  // namespace lanewise::lab
