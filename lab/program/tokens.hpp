// Just enough of C++'s lexical rules to find calls, brackets and names in a user's source.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace lanewise::lab {

struct token {
  std::string_view text;  // a word, a literal, `::`, `==`, or one character
  std::uint64_t line;
  std::size_t directive;  // the same for every token of one preprocessor line; 0 outside them

  [[nodiscard]] bool is_word() const;
};

// Without the comments.
std::vector<token> tokens_of(std::string_view source);

// The bracket that closes the one at `opening`, or the last token if none does.
std::size_t closing(std::span<const token> tokens, std::size_t opening);

}  // namespace lanewise::lab
