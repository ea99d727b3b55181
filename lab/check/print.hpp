// A check's report as text, and as JSON.
#pragma once

#include "lab/check/report.hpp"
#include "lab/report/json.hpp"

namespace lanewise::lab {

// One line, for while the program runs. The report has the rest.
std::string early_finding_text(const check_finding& one);
std::string check_text(const check_report& report);

// The parts of `check_text`. They may hold control characters from the program.
std::string finding_text(const check_finding& one);
std::string remarks_text(const check_report& report);  // what was accepted, notes and blind spots
std::string closing_text(const check_report& report);

// As in "in[1025], of 1,025 items".
std::string item_text(const sim::event::item& item);
// As in "launch 3, <<<(4,2), 64>>> with n = 1025".
std::string launch_text(const sim::event::launch& launch);

// docs/check.md lists the fields, which stay once released.
json check_json(const check_report& report);

}  // namespace lanewise::lab
