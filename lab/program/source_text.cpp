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

// The code before a position, without the blanks, comments and directives at its end.
std::string_view code_before(std::string_view text) {
  while (true) {
    text = text.substr(0, text.find_last_not_of(blanks) + 1);
    const std::size_t line = text.rfind('\n') + 1;
    const std::size_t first = text.find_first_not_of(blanks, line);
    std::size_t cut = text.find("//", line);
    if (text.ends_with("*/")) cut = text.rfind("/*");
    if (first != std::string_view::npos && text[first] == '#') cut = line;
    // A // inside a string starts no comment.
    if (cut == std::string_view::npos ||
        (cut > line && std::count(text.begin() + line, text.begin() + cut, '"') % 2 == 1))
      return text;
    text = text.substr(0, cut);
  }
}

// The name may also start a longer one, as cudaMemcpy does cudaMemcpyDeviceToHost.
std::size_t last_call(std::string_view text, std::string_view name) {
  for (std::size_t at = 0; (at = text.rfind(name)) != std::string_view::npos;
       text = text.substr(0, at)) {
    const std::size_t next = text.find_first_not_of(blanks, at + name.size());
    if (next == std::string_view::npos || text[next] == '(' || text[next] == '<') return at;
  }
  return std::string_view::npos;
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

bool discards_result(std::string_view source, std::uint64_t line, std::string_view name) {
  const std::size_t call = last_call(source.substr(0, start_of_line(source, line + 1)), name);
  if (call == std::string_view::npos ||
      call < start_of_line(source, line - std::min<std::uint64_t>(line, 8)))
    return false;
  std::string_view before = code_before(source.substr(0, call));
  if (before.ends_with("::")) before = code_before(before.substr(0, before.size() - 2));
  // A cast to void says that the author has thought about it.
  if (before.ends_with("(void)")) return false;
  return before.ends_with("else") ||
         (!before.empty() &&
          std::string_view(";{})").find(before.back()) != std::string_view::npos);
}

}  // namespace lanewise::lab
