#include "lab/program/source_text.hpp"

#include <algorithm>
#include <cerrno>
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

void write_file(const std::filesystem::path& file, std::string_view text) {
  std::ofstream stream(file, std::ios::binary);
  stream << text;
  stream.close();
  if (!stream)
    throw std::filesystem::filesystem_error("cannot write", file, {errno, std::generic_category()});
}

std::string_view wide_encoding_of(std::string_view text) {
  using namespace std::string_view_literals;
  // Without a byte order mark, the zeros in the first characters give it away.
  std::string zeros(text.substr(0, 4));
  std::ranges::replace_if(zeros, [](char c) { return c != '\0'; }, '-');
  std::ranges::replace(zeros, '\0', '0');
  if (text.starts_with("\xff\xfe\0\0"sv) || text.starts_with("\0\0\xfe\xff"sv) || zeros == "-000" ||
      zeros == "000-")
    return "UTF-32";
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff") || zeros == "-0-0" ||
      zeros == "0-0-")
    return "UTF-16";
  return "";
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
