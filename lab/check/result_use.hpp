// What a program's text does with the result of a call. Machine code cannot tell, as it is the same
// for a result that is forgotten and for one that is cast to void on purpose.
#pragma once

#include <cstdint>
#include <string_view>

namespace lanewise::lab {

enum class result_use : std::uint8_t {
  dropped,
  returned,
  maybe_tested,
  dropped_by_some,  // of several such calls on the line
};

// For the call of `name` on this line: directly, through a macro of this source, or failing those,
// through a variable such as a lambda.
// A result is dropped if the call is a statement of its own, or if it goes into a local variable
// that is never read.
result_use use_of_result(std::string_view source, std::uint64_t line, std::string_view name);

}  // namespace lanewise::lab
