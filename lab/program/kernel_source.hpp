#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace lanewise::lab {

// The names of a kernel's parameters, from its declaration at or just after this line. A parameter
// with no name gets an empty one.
std::vector<std::string> parameter_names(std::string_view source, std::uint64_t line,
                                         std::string_view kernel);

// Splits at the commas that are outside all brackets, as in "a<1, 2>,b", and drops the blanks.
std::vector<std::string> kernel_names_in(std::string_view list);

}  // namespace lanewise::lab
