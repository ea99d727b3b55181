#include "lab/sizes/edits.hpp"

#include "lab/program/own_files.hpp"
#include "lab/program/source_text.hpp"
#include "lab/program/tokens.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace lanewise::lab {
namespace {

namespace fs = std::filesystem;

// The labels keep these declarations from clashing with the C library's.
constexpr const char* value_reader = R"(
char* lanewise_getenv(const char*) __asm__("getenv");
long long lanewise_atoll(const char*) __asm__("atoll");
static inline long long lanewise_varied_value(void) {{
  static long long value = -1;
  if (value == -1) value = lanewise_atoll(lanewise_getenv("{}"));
  return value;
}}
)";

class edit_list {
 public:
  void replace(const declaration& in, text_range range, std::string text) {
    edits_[in.file][range.offset] = {range.length, std::move(text),
                                     in.is == declaration::kind::macro};
  }

  void apply(const program_names& names, build_request& request) const {
    for (const auto& [file, edits] : edits_) {
      std::string text = names.text_of(file);
      for (const auto& [offset, one] : edits | std::views::reverse) {
        std::string replacement = one.length == 0 ? ' ' + one.text : one.text;
        for (const char character : text.substr(offset, one.length)) {
          if (character == '\n') replacement += one.is_in_macro ? " \\\n" : "\n";
        }
        text.replace(offset, one.length, replacement);
      }
      request.replaced_files[fs::weakly_canonical(file)] = std::move(text);
    }
  }

 private:
  struct edit {
    std::size_t length = 0;
    std::string text;
    bool is_in_macro = false;
  };

  std::map<fs::path, std::map<std::size_t, edit>> edits_;  // by file and offset
};

bool is_digit(char character) { return character >= '0' && character <= '9'; }

// As in the "ull" of 1ull << 20.
std::string integer_suffix_in(const std::string& expression) {
  for (const token& one : tokens_of(expression)) {
    const std::string_view suffix = one.text.substr(one.text.find_last_not_of("uUlL") + 1);
    if (is_digit(one.text[0]) && !suffix.empty()) return std::string(suffix);
  }
  return "";
}

// A number keeps the type that the old one gave, and a macro's arithmetic stays together.
std::string written_for(const declaration& place, const std::string& value) {
  if (place.takes_type_from_value && std::ranges::all_of(value, is_digit))
    return value + integer_suffix_in(place.value);
  const bool is_arithmetic =
      is_digit(value[0]) && value.find_first_of("+-*/%<>|&") != std::string::npos;
  return place.is == declaration::kind::macro && is_arithmetic ? '(' + value + ')' : value;
}

}  // namespace

program_names names_of(const build_request& request) {
  program_names names;
  for (const fs::path& file : own_files_of(request)) {
    const auto replaced = request.replaced_files.find(fs::weakly_canonical(file));
    names.add_file(file,
                   replaced != request.replaced_files.end() ? replaced->second : contents_of(file));
  }
  return names;
}

build_request with_value(build_request request, const program_names& names,
                         const std::vector<declaration>& places, const std::string& value) {
  edit_list edits;
  for (const declaration& one : places)
    edits.replace(one, one.value_range, written_for(one, value));
  edits.apply(names, request);
  return request;
}

build_request read_at_run_time(build_request request, const program_names& names,
                               const std::vector<declaration>& places) {
  edit_list edits;
  for (const declaration& one : places) {
    const std::string typed_like =
        one.takes_type_from_value ? "+(" + one.value + ')' : "+" + one.name;
    edits.replace(one, one.value_range,
                  fmt::format("((__typeof__({}))lanewise_varied_value())", typed_like));
    if (one.constexpr_word) edits.replace(one, *one.constexpr_word, "const");
  }
  edits.apply(names, request);
  request.prelude += fmt::format(value_reader, varied_value_variable);
  // Otherwise these would compile, and mean something else than they did.
  request.nvcc_flags.insert(
      request.nvcc_flags.end(),
      {"-Xcompiler=-Werror=vla", "-Werror=cross-execution-space-call", "-diag-error=20091,20094"});
  return request;
}

std::string places_text(const std::vector<declaration>& places) {
  std::vector<std::string> parts;
  for (const declaration& one : places)
    parts.push_back(fmt::format("{}:{} (was {:.60})", one.file.string(), one.line,
                                one.value.empty() ? "empty" : one.value));
  return printable(fmt::format("{}", fmt::join(parts, " and ")));
}

}  // namespace lanewise::lab
