#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace lanewise::lab {

// Empty if it cannot be read.
std::string contents_of(const std::filesystem::path& file);
// Throws std::filesystem::filesystem_error unless all of it is written.
void write_file(const std::filesystem::path& file, std::string_view text);
// "UTF-16" or "UTF-32", which compilers cannot read, and otherwise empty.
std::string_view wide_encoding_of(std::string_view text);
// One line, trimmed, and safe to print. Empty if there is none.
std::string source_line(const std::filesystem::path& file, std::uint64_t line);
// With control characters replaced, so that it cannot steer a terminal.
std::string printable(std::string_view text);

}  // namespace lanewise::lab
