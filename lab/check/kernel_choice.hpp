// Matches the names given with --kernel against the kernels that a program launched.
#pragma once

#include <set>
#include <string>
#include <vector>

namespace lanewise::lab {

// With no names, all are chosen.
std::size_t count_chosen(const std::vector<std::string>& names,
                         const std::set<std::string>& launched);

// Empty if every name matches one.
std::string why_choice_fails(const std::vector<std::string>& names,
                             const std::set<std::string>& launched);

}  // namespace lanewise::lab
