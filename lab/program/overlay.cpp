#include "lab/program/overlay.hpp"

#include "lab/program/own_files.hpp"
#include "lab/program/source_text.hpp"

#include <algorithm>
#include <set>

namespace lanewise::lab {

namespace fs = std::filesystem;

overlay::overlay(fs::path root, const build_request& request)
    : root_(std::move(root)), request_(request) {
  const auto is_source = [&](const auto& replaced) {
    return std::ranges::count(request.sources, replaced.first,
                              [](const fs::path& one) { return fs::weakly_canonical(one); }) != 0;
  };
  if (std::ranges::all_of(request.replaced_files, is_source)) return;

  std::set<fs::path> folders;
  const auto add_with_parents = [&](const fs::path& deepest) {
    fs::path folder = fs::weakly_canonical(fs::absolute(deepest / "."));
    while (folders.insert(folder).second) folder = folder.parent_path();
  };
  for (const fs::path& file : own_files_of(request)) {
    add_with_parents(file.parent_path());
    add_with_parents(fs::canonical(file).parent_path());
  }
  std::ranges::for_each(request.include_folders, add_with_parents);
  for (const fs::path& folder : folders) fs::create_directories(root_ / folder.relative_path());
  for (const auto& [file, text] : request.replaced_files)
    write_file(root_ / file.relative_path(), text);
  for (const fs::path& folder : folders) fill(folder);
  is_made_ = true;
}

// Links whatever is not there yet. The user's own links are made to lead into the overlay too.
void overlay::fill(const fs::path& folder) const {
  std::error_code unlisted;
  for (const fs::directory_entry& one : fs::directory_iterator(folder, unlisted)) {
    std::error_code skipped;
    fs::path target = one.path();
    if (one.is_symlink(skipped)) target = root_ / fs::canonical(target, skipped).relative_path();
    if (!skipped) fs::create_symlink(target, root_ / one.path().relative_path(), skipped);
  }
}

fs::path overlay::path_of(const fs::path& folder) const {
  const fs::path whole = fs::absolute(folder / ".");
  return is_made_ ? root_ / fs::weakly_canonical(whole).relative_path() : whole;
}

std::string overlay::contents_of(const fs::path& file) const {
  const auto replaced = request_.replaced_files.find(fs::weakly_canonical(file));
  return replaced != request_.replaced_files.end() ? replaced->second : lab::contents_of(file);
}

}  // namespace lanewise::lab
