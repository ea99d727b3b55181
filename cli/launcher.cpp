// The `lanewise` command. Each subcommand is a program of its own, which this one starts.
#include "cli/exit_code.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <string>
#include <string_view>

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

Exit codes: 0 all is well, 1 a kernel is at fault, 2 the lab could not judge.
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

exit_code run(char** arguments) {
  const std::string_view first = arguments[0] != nullptr ? arguments[0] : "";
  if (first == "-h" || first == "--help") {
    std::fputs(usage, stdout);
    return exit_code::all_well;
  }
  if (first == "--version") {
    std::puts("lanewise " LANEWISE_VERSION);
    return exit_code::all_well;
  }
  if (first == "study" || first == "check" || first == "compare") {
    start(arguments);
  } else if (first.empty()) {
    std::fputs(usage, stderr);
  } else {
    std::fprintf(stderr, "lanewise: expected study, check or compare, got '%s'\n", arguments[0]);
  }
  return exit_code::could_not_judge;
}

}  // namespace

int main(int /*argc*/, char** argv) { return static_cast<int>(run(argv + 1)); }
