#include "lab/check/host_lines.hpp"

#include "lab/program/process.hpp"
#include "sim/library_path.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

namespace lanewise::lab {
namespace {

struct call {
  std::string function;
  std::string file;
  std::uint64_t line;
};

// With the calls that were inlined into them.
const std::vector<call>& calls_at(const std::vector<std::string>& arguments) {
  static std::map<std::vector<std::string>, std::vector<call>> known;
  const auto [entry, is_new] = known.try_emplace(arguments);
  if (!is_new) return entry->second;
  std::vector<std::string> lines;
  run({arguments}, [&](std::string_view line) {
    if (!line.starts_with("addr2line:")) lines.emplace_back(line);
  });
  for (std::size_t i = 0; i + 1 < lines.size(); i += 2) {
    const std::string& place = lines[i + 1];
    const std::size_t colon = std::min(place.rfind(':'), place.size() - 1);
    entry->second.push_back(
        {lines[i], place.substr(0, colon), std::strtoull(&place[colon + 1], nullptr, 10)});
  }
  return entry->second;
}

}  // namespace

std::optional<user_line> user_line_in(const host_frames& frames, const staged_paths& paths) {
  bool direct = true;
  bool in_launch_stub = false;
  for (auto first = frames.begin(); first != frames.end();) {
    std::vector<std::string> arguments{"addr2line", "--functions", "--inlines",
                                       "--exe=" + first->first};
    const auto end = std::find_if(first, frames.end(),
                                  [&](const auto& frame) { return frame.first != first->first; });
    for (; first != end; ++first) arguments.push_back(fmt::format("{:#x}", first->second));
    for (const call& one : calls_at(arguments)) {
      // nvcc's stubs are called by a host function that has the kernel's own name and line.
      const bool is_stub = one.function.find("__device_stub_") != std::string::npos;
      if (std::exchange(in_launch_stub, is_stub) || is_stub) continue;
      const std::filesystem::path file = paths.original(one.file);
      std::error_code unreadable;
      if (one.line != 0 && exists(file, unreadable) && !sim::is_library_path(file.string()))
        return user_line{{file, one.line}, direct};
      direct = direct &&
               (file.filename() == "cuda_runtime.h" || file.filename() == "device_functions.h");
    }
  }
  return std::nullopt;
}

}  // namespace lanewise::lab
