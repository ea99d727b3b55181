// Calls that a real device would fail. Every face of the context uses the runtime's error codes.
#pragma once

#include <driver_types.h>
#include <fmt/format.h>

#include <string>

namespace lanewise::sim {

struct refusal {
  cudaError_t code;
  std::string why;  // empty if the error is no fault of this call's
};

// Out of line, so that each of the many checks compiles to a test and a call.
[[noreturn]] void refuse(cudaError_t code, fmt::string_view why, fmt::format_args parts);

template <class... Parts>
void require(bool holds, cudaError_t code, fmt::format_string<Parts...> why, Parts&&... parts) {
  if (!holds) refuse(code, why, fmt::make_format_args(parts...));
}

struct error_words {
  const char* name;
  const char* text;
};

// Only for the errors that the simulator gives.
error_words describe_error(cudaError_t code);

}  // namespace lanewise::sim
