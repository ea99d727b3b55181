#include "cli/check_command.hpp"
#include "cli/compare_command.hpp"
#include "cli/study_command.hpp"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <span>

namespace lanewise::cli {
namespace {

// Last first, as CLI11 takes them. A file whose name starts with a dash is not a flag.
std::vector<std::string> for_parser(std::span<char*> arguments) {
  std::vector<std::string> words(arguments.rbegin(), arguments.rend());
  for (std::string& word : words) {
    std::error_code unreadable;
    if (word.starts_with('-') && word.find('.') != std::string::npos &&
        std::filesystem::is_regular_file(word, unreadable))
      word.insert(0, "./");
  }
  return words;
}

exit_code run(int argument_count, char** arguments) {
  if (argument_count == 3 && arguments[1] == std::string_view(lab::replay_subcommand)) {
    lab::serve_replay(arguments[2]);
    return exit_code::all_well;
  }
  CLI::App app("Verifies CUDA kernels and times them fairly.", "lanewise");
  app.require_subcommand(0, 1);
  app.set_version_flag("--version", "lanewise " LANEWISE_VERSION);
  app.footer("Exit codes: 0 all is well, 1 a kernel is at fault, 2 the lab could not judge.");
  study_command study(app);
  check_command check(app);
  compare_command compare(app);
  char** end = arguments + argument_count;
  char** dashes = std::find(arguments, end, std::string_view("--"));
  try {
    app.parse(for_parser({arguments + 1, dashes}));
  } catch (const CLI::ParseError& outcome) {
    return app.exit(outcome) == 0 ? exit_code::all_well : exit_code::could_not_judge;
  }
  if (check.chosen()) return check.run({std::min(dashes + 1, end), end});
  if (compare.chosen()) return compare.run({std::min(dashes + 1, end), end});
  if (study.chosen() && dashes == end) return study.run(arguments);
  std::fputs(app.help().c_str(), stderr);
  return exit_code::could_not_judge;
}

}  // namespace
}  // namespace lanewise::cli

int main(int argc, char** argv) {
  using lanewise::cli::exit_code;
  try {
    return static_cast<int>(lanewise::cli::run(argc, argv));
  } catch (const std::bad_alloc&) {
    std::fputs("lanewise: the host is out of memory\n", stderr);
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "lanewise: %s\n", failure.what());
  }
  return static_cast<int>(exit_code::could_not_judge);
}
