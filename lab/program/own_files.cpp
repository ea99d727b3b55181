#include "lab/program/own_files.hpp"

#include "lab/program/source_text.hpp"
#include "lab/program/tokens.hpp"
#include "sim/library_path.hpp"

#include <set>

namespace lanewise::lab {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> included_names(std::string_view source) {
  std::vector<std::string> names;
  const std::vector<token> tokens = tokens_of(source);
  for (std::size_t at = 0; at + 2 < tokens.size(); ++at) {
    if (tokens[at].text != "#" || tokens[at + 1].text != "include") continue;
    const std::string_view rest(tokens[at + 2].text.begin(), source.end());
    if (rest.starts_with('"') || rest.starts_with('<'))
      names.emplace_back(rest.substr(1, rest.find_first_of("\">\n", 1) - 1));
  }
  return names;
}

}  // namespace

std::vector<fs::path> own_files_of(const build_request& request) {
  std::vector<fs::path> files;
  std::set<fs::path> seen;
  const auto add = [&](const fs::path& file) {
    if (seen.insert(fs::weakly_canonical(file)).second) files.push_back(file);
  };
  std::ranges::for_each(request.sources, add);

  std::vector<fs::path> folders(1);  // the first is the includer's
  for (const fs::path& source : request.sources) folders.push_back(source.parent_path());
  std::ranges::copy(request.include_folders, std::back_inserter(folders));
  for (std::size_t done = 0; done < files.size();) {  // which grows meanwhile
    const std::string text = contents_of(files[done]);
    folders.front() = files[done++].parent_path();
    for (const std::string& name : included_names(text)) {
      const auto folder = std::ranges::find_if(folders, [&](const fs::path& one) {
        std::error_code unreadable;
        return fs::is_regular_file(one / name, unreadable);
      });
      if (folder != folders.end() && !sim::is_library_path(fs::absolute(*folder / name).string()))
        add(*folder / name);
    }
  }
  return files;
}

}  // namespace lanewise::lab
