#pragma once

#include <string_view>

namespace lanewise::studies {

// The text of a study's file. The build writes this function.
std::string_view source_of(std::string_view name);

}  // namespace lanewise::studies
