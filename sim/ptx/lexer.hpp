#pragma once

#include <string>
#include <string_view>

namespace lanewise::sim::ptx {

// Tokens are names (`ld.global.u32`, `%tid.x`), directives (`.reg`), numbers, quoted strings and
// single characters. The empty token is the end.
class lexer {
 public:
  // `part` lies within `whole`, which is there for the line numbers of errors.
  lexer(std::string_view whole, std::string_view part) : whole_(whole), rest_(part) { advance(); }

  [[nodiscard]] std::string_view peek() const { return token_; }
  [[nodiscard]] bool at_directive() const { return token_.starts_with('.'); }
  [[nodiscard]] bool at_number() const;
  std::string_view take();
  bool accept(std::string_view token);
  void expect(std::string_view token);
  // From a `{` to its `}`, both included.
  std::string_view take_braces();

  [[noreturn]] void fail(const std::string& why) const;

 private:
  void advance();
  void skip_blanks();

  std::string_view whole_;
  std::string_view rest_;
  std::string_view token_;
};

}  // namespace lanewise::sim::ptx
