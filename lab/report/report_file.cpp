#include "lab/report/report_file.hpp"

#include "lab/engine/machine.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <fstream>
#include <system_error>

namespace lanewise::lab {
namespace {

[[noreturn]] void refuse(const std::filesystem::path& path) {
  throw cannot_judge(
      fmt::format("cannot write {}: {}", path.string(), std::generic_category().message(errno)));
}

}  // namespace

report_file::report_file(std::filesystem::path path) : path_(std::move(path)) {
  if (path_.empty()) return;
  std::error_code unknown;
  const bool existed = exists(symlink_status(path_, unknown));
  if (!std::ofstream(path_, std::ios::app)) refuse(path_);
  if (!existed) remove(path_);
}

void report_file::require_apart_from(const report_file& other) const {
  if (path_.empty() || other.path_.empty()) return;
  if (weakly_canonical(absolute(path_)) == weakly_canonical(absolute(other.path_)))
    throw cannot_judge(fmt::format("two reports cannot both be written to {}", path_.string()));
}

void report_file::write(std::string_view report) const {
  if (!path_.empty() && !(std::ofstream(path_) << report << std::flush)) refuse(path_);
}

}  // namespace lanewise::lab
