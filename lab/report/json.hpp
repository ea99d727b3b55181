// Results for programs to read. docs/studies.md lists the fields, which stay once released.
#pragma once

#include "lab/engine/engine.hpp"

#include <nlohmann/json.hpp>

#include <filesystem>

namespace lanewise::lab {

using json = nlohmann::ordered_json;

inline constexpr int report_schema = 1;

// The fields that every report of timings starts with.
json report_json(const engine& judge, const timing_options& options);
json table_json(const trial_result& result);
json counts_json(const sim::counts& counted);
json speedup_json(const speedup& gain);

// A report's destination. A bad path fails at once, not after the run; an earlier report stays
// until there is a new one.
class json_file {
 public:
  // With an empty path, it writes nothing.
  explicit json_file(std::filesystem::path path);
  void write(const json& report) const;

 private:
  std::filesystem::path path_;
};

}  // namespace lanewise::lab
