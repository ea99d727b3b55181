#include "cli/subcommand.hpp"

#include <algorithm>
#include <cstdio>
#include <exception>
#include <filesystem>

namespace lanewise::cli {
namespace {

struct early_exit {
  exit_code code;
};

// Last first, as CLI11 takes them. A file whose name starts with a dash is not a flag.
std::vector<std::string> for_parser(command_line flags) {
  std::vector<std::string> words(flags.rbegin(), flags.rend());
  for (std::string& word : words) {
    std::error_code unreadable;
    if (word.starts_with('-') && word.find('.') != std::string::npos &&
        std::filesystem::is_regular_file(word, unreadable))
      word.insert(0, "./");
    // nvcc's own spellings.
    if (word.starts_with("-std=") || word == "-std" || word.starts_with("-arch=") ||
        word == "-arch")
      word.insert(0, "-");
  }
  return words;
}

}  // namespace

std::vector<std::string> parse(CLI::App& command, command_line words) {
  const auto dashes = std::ranges::find(words, std::string_view("--"));
  try {
    command.parse(for_parser({words.begin() + 1, dashes}));
  } catch (const CLI::ParseError& outcome) {
    throw early_exit{command.exit(outcome) == 0 ? exit_code::all_well : exit_code::could_not_judge};
  }
  return {dashes == words.end() ? dashes : dashes + 1, words.end()};
}

int exit_code_of(exit_code (*subcommand)(command_line), int argc, char** argv) noexcept {
  exit_code code = exit_code::could_not_judge;
  try {
    code = subcommand({argv, argv + argc});
  } catch (const early_exit& asked) {
    code = asked.code;
  } catch (const std::bad_alloc&) {
    std::fputs("lanewise: the host is out of memory\n", stderr);
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "lanewise: %s\n", failure.what());
  }
  return static_cast<int>(code);
}

}  // namespace lanewise::cli
