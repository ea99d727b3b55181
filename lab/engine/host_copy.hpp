#pragma once

#include <cstddef>

namespace lanewise::lab {

inline constexpr std::size_t line_bytes = 64;

// If it `streams`, it bypasses the caches, as the C library does only for runs far longer than one
// thread's share.
void copy_run(std::byte* target, const std::byte* source, std::size_t bytes, bool streams);

}  // namespace lanewise::lab
