#include "lab/program/build_inputs.hpp"

#include "lab/program/process.hpp"
#include "lab/program/source_text.hpp"
#include "sim/library_path.hpp"

#include <fmt/format.h>

#include <regex>
#include <sstream>
#include <utility>

namespace lanewise::lab {
namespace {

namespace fs = std::filesystem;

// An empty entry stands for the current folder.
std::string absolute_folders(const std::string& list) {
  std::vector<std::string> folders;
  std::istringstream entries(list + ':');
  for (std::string entry; std::getline(entries, entry, ':');)
    folders.push_back(fs::current_path() / entry);
  return fmt::format("{}", fmt::join(folders, ":"));
}

std::string tool_identity(const fs::path& tool) {
  const std::vector<fs::path> found =
      tool.has_parent_path() ? std::vector{tool} : all_on_path(tool);
  if (found.empty()) return tool;
  std::error_code missing;
  return fmt::format("{} {}\n", fs::weakly_canonical(found.front(), missing).string(),
                     fs::last_write_time(found.front(), missing).time_since_epoch().count());
}

// What may have been written in #include: c.h, b/c.h or a/b/c.h for a/b/c.h.
void add_endings(const fs::path& file, std::set<fs::path>& names) {
  fs::path ending = file.filename();
  names.insert(ending);
  for (fs::path rest = file.parent_path(); rest.has_relative_path(); rest = rest.parent_path()) {
    ending = rest.filename() / ending;
    names.insert(ending);
  }
}

void add_names_tested(const std::string& source, std::set<fs::path>& names) {
  static const std::regex test(R"(__has_include\s*\(\s*["<]([^">\n]{1,200}))");
  if (source.find("__has_include") == std::string::npos) return;
  for (std::sregex_iterator one(source.begin(), source.end(), test), end; one != end; ++one)
    names.insert(one->str(1));
}

}  // namespace

environment compiler_variables() {
  environment found;
  // Those from INCLUDES to PTXAS_FLAGS are the ones that nvcc.profile adds to.
  for (const char* name : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN", "INCLUDES",
                           "SYSTEM_INCLUDES", "LIBRARIES", "CUDAFE_FLAGS", "PTXAS_FLAGS",
                           "GCC_EXEC_PREFIX", "LD_RUN_PATH", "SOURCE_DATE_EPOCH"}) {
    if (const char* value = std::getenv(name)) found[name] = value;
  }
  for (const char* name :
       {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "COMPILER_PATH"}) {
    if (const char* value = std::getenv(name); value != nullptr && *value != '\0')
      found[name] = absolute_folders(value);
  }
  return found;
}

std::string compiler_identity(const fs::path& nvcc) {
  std::string identity = tool_identity(nvcc) + tool_identity("gcc") + tool_identity("g++");
  if (const char* chosen = std::getenv("NVCC_CCBIN"))  // a compiler, or a folder that holds one
    identity += tool_identity(chosen) + tool_identity(fs::path(chosen) / "gcc");
  for (const auto& [name, value] : compiler_variables())
    identity += fmt::format("{}={}\n", name, value);
  return identity;
}

// A backslash escapes a space.
std::vector<fs::path> prerequisites(const std::string& rule) {
  std::vector<fs::path> files;
  std::string name;
  for (std::size_t i = rule.find(':') + 1; i <= rule.size(); ++i) {
    if (rule[i] == '\\' && rule[i + 1] == ' ') {
      name += rule[++i];
    } else if (static_cast<unsigned char>(rule[i]) > ' ' && rule[i] != '\\') {
      name += rule[i];
    } else if (!name.empty()) {
      files.emplace_back(std::exchange(name, ""));
    }
  }
  return files;
}

std::set<fs::path> take_search_folders(std::string& log) {
  constexpr std::string_view absent = "ignoring nonexistent directory \"";
  std::set<fs::path> folders;
  std::istringstream lines(std::exchange(log, ""));
  bool in_list = false;
  for (std::string line; std::getline(lines, line);) {
    if (line.ends_with("search starts here:") || line == "End of search list.") {
      in_list = line.ends_with(':');
    } else if (in_list && line.starts_with(' ')) {
      folders.insert(line.substr(1));
    } else if (line.starts_with(absent)) {
      folders.insert(line.substr(absent.size(), line.size() - absent.size() - 1));
    } else if (!line.starts_with("ignoring duplicate directory") &&
               !line.starts_with("  as it is a non-system directory")) {
      (log += line) += '\n';
    }
  }
  return folders;
}

std::set<fs::path> places_for_shadowing(const std::vector<fs::path>& files_read,
                                        std::set<fs::path> search_folders,
                                        const fs::path& build_folder) {
  std::set<fs::path> names;
  for (const fs::path& file : files_read) {
    add_endings(file, names);
    if (sim::is_library_path((build_folder / file).string())) continue;
    add_names_tested(contents_of(build_folder / file), names);
    search_folders.insert(file.parent_path());  // #include "..." looks there first
  }
  std::set<fs::path> places;
  std::error_code unreadable;
  for (const fs::path& folder : search_folders) {
    for (const fs::path& name : names) {
      // A missing folder stands for everything that could be in it.
      fs::path place = folder;
      auto part = name.begin();
      const auto is_there = [&] {
        return !places.contains(place) && fs::exists(build_folder / place, unreadable);
      };
      while (part != name.end() && is_there()) place /= *part++;
      if (!is_there()) places.insert(place);
    }
  }
  return places;
}

}  // namespace lanewise::lab
