// What the subcommands' programs share: reading a command line, and ending with an exit code.
#pragma once

#include "cli/exit_code.hpp"

#include <CLI/CLI.hpp>

#include <span>
#include <string>
#include <vector>

namespace lanewise::cli {

using command_line = std::span<char*>;  // as `main` gets it, ended by a null pointer

// Parses the flags, and returns the arguments after `--`. For bad usage or --help, it prints what
// CLI11 has to say and throws something that only `exit_code_of` catches.
std::vector<std::string> parse(CLI::App& command, command_line words);

// Runs a subcommand, and prints any failure that it throws.
int exit_code_of(exit_code (*subcommand)(command_line), int argc, char** argv) noexcept;

}  // namespace lanewise::cli
