#pragma once

#include "cli/program_options.hpp"
#include "lab/check/check.hpp"

namespace lanewise::cli {

struct varied_report {
  // That of the smallest failing value, with whatever else the other values met.
  lab::check_report report;
  lab::sweep sweep;
};

// `lanewise check --vary`. Throws as program_options::vary does.
varied_report check_each_value(const program_options& given, lab::build_for purpose,
                               const lab::check_options& options);

}  // namespace lanewise::cli
