#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace lanewise::lab {

// Empty if it cannot be read.
std::string contents_of(const std::filesystem::path& file);
// One line, trimmed, and safe to print. Empty if there is none.
std::string source_line(const std::filesystem::path& file, std::uint64_t line);
// With control characters replaced, so that it cannot steer a terminal.
std::string printable(std::string_view text);

// Whether the call of the function `name`, at or just before this line, is a
// statement of its own, so that nothing can see its result.
bool discards_result(std::string_view source, std::uint64_t line, std::string_view name);

}  // namespace lanewise::lab
