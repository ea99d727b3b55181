#include "sim/checks/finding.hpp"

#include "sim/failure.hpp"
#include "sim/library_path.hpp"

#include <fmt/format.h>

#include <limits>

namespace lanewise::sim {

site_id site_table::intern(const std::string& file, std::uint64_t line) {
  if (const auto found = ids_.find({file, line}); found != ids_.end()) return found->second;
  if (sites_.size() > std::numeric_limits<site_id>::max()) {
    throw cannot_simulate("the launched kernels have more than 65,535 source lines");
  }
  sites_.push_back({file, line, is_library_path(file)});
  return ids_[{file, line}] = static_cast<site_id>(sites_.size() - 1);
}

std::string to_string(const thread_name& name) {
  return fmt::format("block ({}), thread ({})", fmt::join(name.block, ","),
                     fmt::join(name.thread, ","));
}

}  // namespace lanewise::sim
