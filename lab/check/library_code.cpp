#include "lab/check/library_code.hpp"

#include "lab/program/build_inputs.hpp"
#include "lab/program/process.hpp"
#include "sim/library_path.hpp"

namespace lanewise::lab {
namespace {

// NVCC_CCBIN names a compiler or its folder.
std::string host_compiler() {
  const char* chosen = std::getenv("NVCC_CCBIN");
  if (chosen == nullptr || *chosen == '\0') return "gcc";
  return std::filesystem::is_directory(chosen) ? chosen + std::string("/gcc") : chosen;
}

std::set<std::string> ask_for_system_folders() {
  std::string log;
  try {
    // Folders that the environment adds may be the user's own.
    run({.arguments = {host_compiler(), "-xc++", "-E", "-v", "/dev/null"},
         .environment = {{"LC_ALL", "C"}, {"CPATH", ""}, {"CPLUS_INCLUDE_PATH", ""}}},
        [&](std::string_view line) { (log += line) += '\n'; });
  } catch (const std::runtime_error&) {
    return {};  // an executable may be checked where there is no compiler
  }
  std::set<std::string> folders;
  for (const std::filesystem::path& folder : take_search_folders(log))
    folders.insert(folder.lexically_normal());
  return folders;
}

}  // namespace

const std::set<std::string>& system_include_folders() {
  static const std::set<std::string> folders = ask_for_system_folders();
  return folders;
}

bool is_library_code(const std::filesystem::path& file) {
  const std::string path = file.lexically_normal();
  const auto holds_it = [&](const std::string& folder) { return path.starts_with(folder + '/'); };
  return std::ranges::any_of(system_include_folders(), holds_it) || sim::is_library_path(path);
}

}  // namespace lanewise::lab
