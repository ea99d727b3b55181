// What a program's text does with the result of a call.
#pragma once

#include <cstdint>
#include <string_view>

namespace lanewise::lab {

enum class result_use : std::uint8_t { dropped, returned, maybe_tested };

// For the call of `name` at or just before this line, directly or through a macro of this source.
// A result is dropped if the call is a statement of its own, or if it goes into a local variable
// that is never read.
result_use use_of_result(std::string_view source, std::uint64_t line, std::string_view name);

}  // namespace lanewise::lab
