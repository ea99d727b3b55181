#include "lab/check/expanded_sources.hpp"

#include "lab/program/source_text.hpp"

#include <iomanip>
#include <sstream>
#include <utility>

namespace lanewise::lab {
namespace {

struct growing_text {
  std::string text;
  std::uint64_t last_line = 1;

  // A system header's macro splits a line into pieces. A second inclusion is dropped.
  void add(std::uint64_t line, const std::string& piece) {
    if (line < last_line) return;
    text.append(line - std::exchange(last_line, line), '\n');
    text += piece;
  }
};

}  // namespace

std::map<std::string, std::string> files_in_expansion(const std::string& expansion) {
  std::map<std::string, growing_text> growing;
  growing_text* current = nullptr;
  std::uint64_t number = 0;
  std::istringstream lines(expansion);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("# ")) {
      std::string file;
      std::istringstream(line.substr(2)) >> number >> std::quoted(file);
      current = &growing[file];
      continue;
    }
    if (current != nullptr && !line.starts_with('#')) current->add(number, line + ' ');
    ++number;
  }
  std::map<std::string, std::string> files;
  for (auto& [file, one] : growing) files[file] = std::move(one.text);
  return files;
}

const std::string& expanded_sources::text_of(const std::filesystem::path& file) {
  if (!std::exchange(tried_, true) && !request_.sources.empty()) {
    try {
      run_preprocessor();
    } catch (const std::runtime_error&) {
      texts_.clear();
    }
  }
  const auto [entry, is_new] = texts_.try_emplace(file.lexically_normal());
  if (is_new) entry->second = contents_of(file);
  return entry->second;
}

void expanded_sources::run_preprocessor() {
  request_.purpose = build_for::expanding;
  const built_program expanded = compile(request_, [] {});
  for (const std::filesystem::path& unit : expanded.expanded_files) {
    for (auto& [file, text] : files_in_expansion(contents_of(unit)))
      texts_.try_emplace(expanded.paths.original(file).lexically_normal(), std::move(text));
  }
}

}  // namespace lanewise::lab
