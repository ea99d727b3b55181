#pragma once

#include <filesystem>
#include <string_view>

namespace lanewise::lab {

// A report's destination. A bad path fails at once, not after the run; an earlier report stays
// until there is a new one.
class report_file {
 public:
  // With an empty path, it writes nothing.
  explicit report_file(std::filesystem::path path);
  void write(std::string_view report) const;
  // Throws if one report would overwrite the other.
  void require_apart_from(const report_file& other) const;

 private:
  std::filesystem::path path_;
};

}  // namespace lanewise::lab
