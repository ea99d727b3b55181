#include "lab/program/staged_paths.hpp"

#include "lab/program/overlay.hpp"
#include "lab/program/source_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iomanip>
#include <sstream>

namespace lanewise::lab {
namespace {

namespace fs = std::filesystem;

// Anything that is not C or C++ by its name is taken for CUDA.
std::string plain_name(const fs::path& source, bool is_cuda) {
  std::string name = source.stem();
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  const fs::path extension = source.extension();
  const bool is_host_code = extension == ".c" || extension == ".cpp" || extension == ".cc";
  return name + (is_host_code && !is_cuda ? extension.string() : ".cu");
}

// As with -D, they are not defined in nvcc's last pass, which compiles text already preprocessed.
std::string definitions_of(const build_request& request) {
  std::string text = "#ifdef __NVCC__\n";
  for (const std::string& given : request.macros) {
    const std::string macro = given.substr(0, given.find('\n'));
    const std::size_t equals = macro.find('=');
    text += fmt::format("#define {} {}\n\n", macro.substr(0, equals),
                        equals == std::string::npos ? "1" : macro.substr(equals + 1));
  }
  return text + request.prelude + "#endif\n";
}

// Returns the linker's flags for them.
std::string link_library_folders(const fs::path& folder, const build_request& request) {
  std::string flags;
  for (std::size_t count = 0; const fs::path& target : request.library_folders) {
    const std::string name = fmt::format("libraries{}", count++);
    fs::create_directory_symlink(fs::absolute(target), folder / name);
    flags += fmt::format("-L{0} -Wl,-rpath,$ORIGIN/{0}\n", name);
  }
  return flags;
}

}  // namespace

staged_paths::staged_paths(fs::path in_folder, const build_request& request)
    : folder(std::move(in_folder)) {
  const auto add_link = [this](const fs::path& target) {
    links.emplace_back(fmt::format("folder{}", links.size()), target);
  };
  for (const fs::path& source : request.sources) {
    copies.emplace_back(
        fmt::format("source{}/{}", copies.size(), plain_name(source, request.all_sources_are_cuda)),
        source);
    add_link(source.has_parent_path() ? source.parent_path() : ".");
  }
  std::ranges::for_each(request.include_folders, add_link);
}

void staged_paths::create(const build_request& request) const {
  const overlay files(folder / "overlay", request);
  for (const auto& [name, source] : copies) {
    fs::create_directory((folder / name).parent_path());
    write_file(folder / name, files.contents_of(source));
  }
  for (const auto& [name, target] : links)
    fs::create_directory_symlink(files.path_of(target), folder / name);
  std::ostringstream flags;
  const auto add_name = [&](const std::string& staged, const fs::path& path) {
    flags << std::quoted(fmt::format("-fmacro-prefix-map={}={}", staged, path.string())) << '\n';
  };
  for (const auto& [name, source] : copies) add_name(name, source);
  for (const auto& [name, target] : links) add_name(name + '/', target / "");
  write_file(folder / file_names_flags, flags.str());
  write_file(folder / library_folders_flags, link_library_folders(folder, request));
  write_file(folder / macros_header, definitions_of(request));
}

fs::path staged_paths::original(const fs::path& seen) const {
  std::string name = seen;
  if (!folder.empty() && name.starts_with(folder.string() + '/'))
    name.erase(0, folder.string().size() + 1);
  while (name.starts_with("./")) name.erase(0, 2);
  for (const auto& [staged, source] : copies) {
    if (name == staged) return source;
  }
  for (const auto& [staged, target] : links) {
    if (name.starts_with(staged + '/'))
      return (target / name.substr(staged.size() + 1)).lexically_normal();
  }
  return seen;
}

std::string staged_paths::with_originals(std::string_view message) const {
  constexpr const char* around_paths = " \t\n:,;()[]`'\"";
  const std::string prefix = folder.string() + '/';
  std::string changed;
  while (!message.empty()) {
    // The folder's own name may hold any character.
    const std::size_t skipped = message.starts_with(prefix) ? prefix.size() : 0;
    const std::string_view word =
        message.substr(0, std::max<std::size_t>(message.find_first_of(around_paths, skipped), 1));
    changed += original(word).string();
    message.remove_prefix(word.size());
  }
  return changed;
}

}  // namespace lanewise::lab
