#include "lab/program/build_cache.hpp"

#include "lab/engine/machine.hpp"
#include "lab/program/source_text.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <iomanip>

namespace lanewise::lab {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_entries = 32;
constexpr const char* manifest = "inputs";

fs::path cache_root() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  if (cache != nullptr && *cache != '\0') return fs::absolute(cache) / "lanewise";
  if (home == nullptr) throw cannot_judge("set HOME or XDG_CACHE_HOME, for somewhere to build");
  return fs::path(home) / ".cache" / "lanewise";
}

std::size_t fingerprint(const fs::path& file) {
  return std::hash<std::string>{}(contents_of(file));
}

void drop_oldest(const fs::path& root) {
  std::vector<std::pair<fs::file_time_type, fs::path>> entries;
  std::error_code raced;
  for (const fs::directory_entry& one : fs::directory_iterator(root))
    entries.emplace_back(one.last_write_time(raced), one.path());
  std::ranges::sort(entries, std::greater{});
  for (std::size_t i = most_entries; i < entries.size(); ++i)
    fs::remove_all(entries[i].second, raced);
}

}  // namespace

cache_entry::cache_entry(const std::string& recipe)
    : folder_(cache_root() / fmt::format("{:016x}", std::hash<std::string>{}(recipe))) {
  fs::create_directories(folder_);
  folder_ = fs::canonical(folder_);
  fs::last_write_time(folder_, fs::file_time_type::clock::now());
  drop_oldest(folder_.parent_path());
  lock_ = open(folder_.c_str(), O_RDONLY | O_CLOEXEC);
  flock(lock_, LOCK_EX);
}

cache_entry::~cache_entry() { close(lock_); }

bool cache_entry::is_current() const {
  std::ifstream inputs(folder_ / manifest);
  fs::path file;
  for (std::size_t expected = 0; inputs >> expected >> file;) {
    if (fingerprint(folder_ / file) != expected) return false;
  }
  return inputs.eof();
}

void cache_entry::clear() const {
  for (const fs::directory_entry& one : fs::directory_iterator(folder_)) fs::remove_all(one.path());
}

void cache_entry::mark_finished(const std::vector<fs::path>& inputs,
                                fs::file_time_type started) const {
  const auto changed_meanwhile = [&](const fs::path& file) {
    std::error_code gone;
    const fs::file_time_type written = fs::last_write_time(folder_ / file, gone);
    return written > started && written <= fs::file_time_type::clock::now();
  };
  if (std::ranges::any_of(inputs, changed_meanwhile)) return;
  {
    std::ofstream list(folder_ / "unfinished");
    for (const fs::path& file : inputs) list << fingerprint(folder_ / file) << ' ' << file << '\n';
  }
  fs::rename(folder_ / "unfinished", folder_ / manifest);
}

scratch_folder::scratch_folder() {
  std::string name = cache_root() / "run-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw cannot_judge("cannot create " + name);
  path_ = name;
}

scratch_folder::~scratch_folder() {
  std::error_code left_to_age_out;
  fs::remove_all(path_, left_to_age_out);
}

}  // namespace lanewise::lab
