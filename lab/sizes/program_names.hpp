// The names that a program gives values to, and which declarations a user means by one.
#pragma once

#include "lab/sizes/declarations.hpp"

#include <map>
#include <set>

namespace lanewise::lab {

class program_names {
 public:
  void add_file(const std::filesystem::path& file, std::string text);

  // `selector` is NAME, SCOPE::NAME, NAME@LINE or NAME@FILE:LINE. Throws cannot_judge, with the
  // candidates, if it matches nothing or is ambiguous.
  [[nodiscard]] std::vector<declaration> select(const std::string& selector) const;
  // The shortest selector that picks this one.
  [[nodiscard]] std::string selector_for(const declaration& one) const;

  // Nothing unless it is a whole number that the text alone decides.
  [[nodiscard]] std::optional<std::int64_t> value_of(const declaration& one) const;
  // Those that are written as whole numbers from 2 up, outside device code: the likely sizes.
  [[nodiscard]] std::vector<declaration> constants() const;
  // The same, with those that are worked out from others.
  [[nodiscard]] std::vector<declaration> known_numbers() const;
  // The numbers that the launches' block shapes are written with.
  [[nodiscard]] std::set<std::int64_t> block_sizes() const;

  [[nodiscard]] const std::string& text_of(const std::filesystem::path& file) const {
    return texts_.at(file);
  }

 private:
  [[nodiscard]] std::vector<declaration> matches(const std::string& selector) const;
  [[nodiscard]] std::optional<std::int64_t> value_of(const declaration& one, int depth) const;
  void add_numbers_in(std::string_view expression, int depth,
                      std::set<std::int64_t>& numbers) const;
  [[noreturn]] void explain_unknown(const std::string& selector) const;
  [[nodiscard]] std::string list_of(const std::vector<declaration>& candidates) const;

  std::map<std::filesystem::path, std::string> texts_;
  std::vector<declaration> declarations_;
};

// The NAME of a selector.
std::string name_in(const std::string& selector);

}  // namespace lanewise::lab
