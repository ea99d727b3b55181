#include "lab/program/tokens.hpp"

#include <algorithm>
#include <cctype>
#include <string>

namespace lanewise::lab {
namespace {

bool is_in_word(char character) {
  return std::isalnum(static_cast<unsigned char>(character)) != 0 || character == '_';
}

std::size_t length_through(std::string_view text, std::string_view end) {
  return std::min(text.find(end, 2), text.size() - end.size()) + end.size();
}

// Of the token, comment or blank that the text starts with.
std::size_t first_length(std::string_view text) {
  if (text.starts_with("//")) return std::min(text.find('\n'), text.size());
  if (text.starts_with("/*")) return length_through(text, "*/");
  if (text.starts_with("R\"") && text.find('(') != std::string_view::npos) {
    const std::string end = ')' + std::string(text.substr(2, text.find('(') - 2)) + '"';
    return length_through(text, end);
  }
  if (text.starts_with("\\\r\n")) return 3;
  if (text.starts_with("\\\n") || text.starts_with("::") || text.starts_with("==")) return 2;
  std::size_t length = 1;
  if (text[0] == '"' || text[0] == '\'') {
    while (length < text.size() && text[length] != text[0] && text[length] != '\n')
      length += text[length] == '\\' ? 2U : 1U;
    return std::min(length + 1, text.size());
  }
  const bool is_number = std::isdigit(static_cast<unsigned char>(text[0])) != 0;
  while (is_in_word(text[0]) && length < text.size() &&
         (is_in_word(text[length]) || (is_number && text[length] == '\'')))
    ++length;
  return length;
}

}  // namespace

bool token::is_word() const { return is_in_word(text[0]); }

std::vector<token> tokens_of(std::string_view source) {
  std::vector<token> tokens;
  std::uint64_t line = 1;
  std::size_t directive = 0;
  while (!source.empty()) {
    const std::string_view text = source.substr(0, first_length(source));
    source.remove_prefix(text.size());
    if (text == "\n") directive = 0;
    if (text == "#" && directive == 0) directive = line;
    const bool is_blank = std::isspace(static_cast<unsigned char>(text[0])) != 0 || text[0] == '\\';
    if (!is_blank && !text.starts_with("//") && !text.starts_with("/*"))
      tokens.push_back({text, line, directive});
    line += static_cast<std::uint64_t>(std::ranges::count(text, '\n'));
  }
  return tokens;
}

std::size_t closing(std::span<const token> tokens, std::size_t opening) {
  int depth = 0;
  for (std::size_t at = opening; at < tokens.size(); ++at) {
    const std::string_view text = tokens[at].text;
    if (text == "(" || text == "[" || text == "{") ++depth;
    if ((text == ")" || text == "]" || text == "}") && --depth == 0) return at;
  }
  return tokens.size() - 1;
}

}  // namespace lanewise::lab
