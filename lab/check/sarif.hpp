// A check's report in SARIF 2.1.0, the format that code hosts and editors read.
#pragma once

#include "lab/check/report.hpp"

namespace lanewise::lab {

// The Git work tree that holds the program, or else the working folder.
std::filesystem::path project_root_of(const std::filesystem::path& program);

// Paths under `root` are relative to it. What has no line is placed in the file `program`, as code
// hosts drop a result with no location.
std::string check_sarif(const check_report& report, const std::filesystem::path& program,
                        const std::filesystem::path& root);

}  // namespace lanewise::lab
