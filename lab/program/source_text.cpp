#include "lab/program/source_text.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>

namespace lanewise::lab {
namespace {

constexpr const char* blanks = " \t\r\n";

std::size_t start_of_line(std::string_view text, std::uint64_t line) {
  std::size_t start = 0;
  for (; line > 1 && start < text.size(); --line)
    start = std::min(text.find('\n', start), text.size() - 1) + 1;
  return start;
}

}  // namespace

std::string contents_of(const std::filesystem::path& file) {
  std::ostringstream text;
  text << std::ifstream(file, std::ios::binary).rdbuf();
  return text.str();
}

std::string printable(std::string_view text) {
  std::string safe(text);
  std::ranges::replace(safe, '\t', ' ');
  std::ranges::replace_if(
      safe, [](unsigned char c) { return (c < ' ' && c != '\n') || c == 0x7f; }, '?');
  return safe;
}

std::string source_line(const std::filesystem::path& file, std::uint64_t line) {
  constexpr std::size_t longest = 160;
  const std::string text = contents_of(file);
  std::string_view rest = std::string_view(text).substr(start_of_line(text, line));
  rest = rest.substr(0, rest.find('\n'));
  rest = rest.substr(0, rest.find_last_not_of(blanks) + 1);
  return printable(rest.substr(std::min(rest.find_first_not_of(blanks), rest.size()), longest));
}

}  // namespace lanewise::lab
