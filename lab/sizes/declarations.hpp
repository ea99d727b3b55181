// Finds the places where a program's text gives a name its value.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lanewise::lab {

struct text_range {
  std::size_t offset = 0;
  std::size_t length = 0;
};

struct declaration {
  enum class kind : std::uint8_t { macro, enumerator, variable, assignment };

  kind is{};
  std::string name;
  std::filesystem::path file;
  std::uint64_t line = 0;
  std::string value;  // on one line, without comments, or the brackets that it stands in
  text_range value_range;
  std::optional<text_range> constexpr_word = {};
  bool takes_type_from_value = false;  // a macro, or `auto`
  std::string scope = {};              // the function, class or namespace; empty at the top
  bool is_local = false;
  bool is_on_device = false;    // a local of a kernel or a device function
  bool is_conditional = false;  // under an #if
};

// Macros without parameters, enumerators and variables that have an initialiser, and statements
// that only assign to a name. Parameters and the variables of `for` loops are left out.
std::vector<declaration> declarations_in(std::string_view source,
                                         const std::filesystem::path& file);

}  // namespace lanewise::lab
