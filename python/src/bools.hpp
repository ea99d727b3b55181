#pragma once

#include <lanewise/backend.hpp>

#include <cstdint>

namespace lanewise::python {

// The library takes bools as C++ has them, 0 or 1. Python's may be any byte: Pillow's true is 255.
// False where that cannot be told without waiting for a GPU.
bool are_known_to_be_plain(detail::backend on, const void* bools, std::int64_t count);
void make_plain(detail::backend on, const void* bools, void* plain, std::int64_t count);

}  // namespace lanewise::python
