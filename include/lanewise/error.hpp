#pragma once

#include <lanewise/detail/config.hpp>

#include <stdexcept>
#include <string>

namespace lanewise {

enum class error_code {
  shape,          // shapes that do not match, an impossible shape, or an empty axis
  axis,           // an axis that the array does not have
  type,           // an item type that the operation does not take or give
  index,          // an index out of range, or a bad offset
  overlap,        // an output that shares memory with an input
  pointer,        // null, misaligned, or out of the GPU's reach
  no_gpu,         // no device, no driver, or a build without CUDA
  out_of_memory,  // no room for scratch
  capture,        // a call that a graph cannot hold, made while its stream is being captured
  cuda,           // any other failure of the CUDA runtime
  state,          // an array that is not the state of an exact sum, or of another version
};

// What every operation throws. The library stays usable afterwards.
class LANEWISE_API error : public std::runtime_error {
 public:
  error(error_code code, const std::string& message) : std::runtime_error(message), code_(code) {}

  [[nodiscard]] error_code code() const noexcept { return code_; }

 private:
  error_code code_;
};

}  // namespace lanewise
