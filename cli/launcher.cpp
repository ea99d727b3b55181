// The `lanewise` command. Each subcommand is a program of its own, which this one starts.
#include "cli/exit_code.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace {

namespace fs = std::filesystem;
using lanewise::cli::exit_code;

constexpr const char* usage = R"(Verifies CUDA kernels and times them fairly.
Usage: lanewise SUBCOMMAND [OPTIONS]

Subcommands:
  study      Verify, time and explain variants of small kernels
  check      Find a CUDA program's faults, with no GPU
  compare    Tell whether a program's kernels agree, and which is faster

Options:
  -h, --help   Print this help, or after a subcommand, its own
  --version    Print the version
)";

// `arguments` starts with the subcommand's name. Returns only if it cannot be started.
void start(char** arguments) {
  const std::string name = arguments[0];
  std::error_code unreadable;
  const fs::path folder =
      fs::canonical("/proc/self/exe", unreadable).parent_path() / LANEWISE_BIN_TO_LIB / "lanewise";
  fs::path program = (folder / name).lexically_normal();
  if (const fs::path quick = folder / ("quick_" + name);
      !exists(program, unreadable) && exists(quick, unreadable))
    program = quick;
  execv(program.c_str(), arguments);
  if (errno == ENOENT) {
    std::fprintf(stderr,
                 "lanewise: `%s` is not built (%s is missing).\n"
                 "In Lanewise's source folder, `./dev build` builds the whole command.\n",
                 name.c_str(), program.c_str());
  } else {
    std::fprintf(stderr, "lanewise: cannot start %s: %s\n", program.c_str(), std::strerror(errno));
  }
}

void print_usage(std::FILE* stream) {
  std::fprintf(stream, "%s\n%s\n", usage, lanewise::cli::exit_codes_text);
}

bool is_subcommand(std::string_view word) {
  return word == "study" || word == "check" || word == "compare";
}

bool asks_for_help(std::string_view word) { return word == "-h" || word == "--help"; }

// `words` follow the command's name, and a null pointer follows them.
exit_code run(std::span<char*> words) {
  if (words.empty()) {
    print_usage(stderr);
    return exit_code::could_not_judge;
  }
  if (words.size() > 1 && asks_for_help(words[0]) && is_subcommand(words[1]))
    std::swap(words[0], words[1]);
  if (is_subcommand(words[0])) {
    start(words.data());
    return exit_code::could_not_judge;
  }
  for (const std::string_view word : words) {
    if (word == "--version" || word.starts_with("--version=")) {
      std::puts("lanewise " LANEWISE_VERSION);
      return exit_code::all_well;
    }
    if (asks_for_help(word)) {
      print_usage(stdout);
      return exit_code::all_well;
    }
  }
  std::fprintf(stderr,
               "lanewise: expected study, check or compare, got '%s'\n"
               "Run with --help for more information.\n",
               words[0]);
  return exit_code::could_not_judge;
}

}  // namespace

int main(int argc, char** argv) { return static_cast<int>(run({argv + 1, argv + argc})); }
