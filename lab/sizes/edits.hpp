// Gives a program's names other values, in the text that is compiled. Every line keeps its number.
#pragma once

#include "lab/program/build_request.hpp"
#include "lab/sizes/program_names.hpp"

namespace lanewise::lab {

// The variable of the environment from which `read_at_run_time` makes a program take its value.
inline constexpr const char* varied_value_variable = "LANEWISE_VARIED_VALUE";

// Of the request's sources and own headers, with its replacements made.
program_names names_of(const build_request& request);

// `value` is C++ text, on one line. The declarations are from `names`, and that is of `request`.
build_request with_value(build_request request, const program_names& names,
                         const std::vector<declaration>& places, const std::string& value);

// So that one build serves for every value. It does not compile if the value must be a constant.
build_request read_at_run_time(build_request request, const program_names& names,
                               const std::vector<declaration>& places);

// As in "a.cu:5 (was 4096)", for each.
std::string places_text(const std::vector<declaration>& places);

}  // namespace lanewise::lab
