#include "sim/ptx/lexer.hpp"

#include "sim/failure.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace lanewise::sim::ptx {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_name_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_' || c == '$' ||
         c == '%';
}

std::size_t token_length(std::string_view text) {
  const char first = text.front();
  std::size_t end = 1;
  if (first == '"') {
    while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2U : 1U;
    return std::min(end + 1, text.size());
  }
  if (first != '.' && !is_name_character(first)) return 1;
  while (end < text.size()) {
    const char c = text[end];
    const bool exponent_sign =
        is_digit(first) && (c == '-' || c == '+') && (text[end - 1] | 0x20) == 'e' &&
        text.substr(0, end).find_first_of("xXfFdD") == std::string_view::npos;
    if (is_name_character(c) || (c == '.' && first != '.') || exponent_sign) {
      ++end;
    } else if (text.substr(end).starts_with("::")) {
      end += 2;
    } else {
      break;
    }
  }
  return end;
}

}  // namespace

bool lexer::at_number() const { return !token_.empty() && is_digit(token_.front()); }

std::string_view lexer::take() {
  if (token_.empty()) fail("it ends too soon");
  const std::string_view taken = token_;
  advance();
  return taken;
}

bool lexer::accept(std::string_view token) {
  if (token_ != token) return false;
  advance();
  return true;
}

void lexer::expect(std::string_view token) {
  if (!accept(token)) fail(fmt::format("expected '{}', found '{:.40}'", token, token_));
}

std::string_view lexer::take_braces() {
  const char* first = token_.data();
  expect("{");
  std::string_view last;
  for (std::size_t depth = 1; depth > 0;) {
    last = take();
    if (last == "{") ++depth;
    if (last == "}") --depth;
  }
  return {first, last.data() + 1};
}

void lexer::fail(const std::string& why) const {
  const std::string_view before =
      whole_.substr(0, static_cast<std::size_t>(token_.data() - whole_.data()));
  const auto line = 1 + std::ranges::count(before, '\n');
  throw cannot_simulate(fmt::format("the PTX is malformed at its line {}: {}", line, why));
}

void lexer::advance() {
  skip_blanks();
  token_ = rest_.substr(0, rest_.empty() ? 0 : token_length(rest_));
  rest_.remove_prefix(token_.size());
}

void lexer::skip_blanks() {
  const auto skip_past = [this](std::string_view end) {
    const std::size_t found = rest_.find(end, 2);
    rest_.remove_prefix(found == std::string_view::npos ? rest_.size() : found + end.size());
  };
  while (!rest_.empty()) {
    if (static_cast<unsigned char>(rest_.front()) <= ' ') {
      rest_.remove_prefix(1);
    } else if (rest_.starts_with("//")) {
      skip_past("\n");
    } else if (rest_.starts_with("/*")) {
      skip_past("*/");
    } else {
      return;
    }
  }
}

}  // namespace lanewise::sim::ptx
