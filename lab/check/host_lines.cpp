#include "lab/check/host_lines.hpp"

#include "lab/check/result_use.hpp"
#include "lab/program/source_text.hpp"
#include "sim/library_path.hpp"

#include <utility>

namespace lanewise::lab {
namespace {

// Without nvcc's stubs, and the host function with the kernel's own name and line that calls them.
std::vector<debug::call> calls_in(const sim::event::host_stack& frames, const staged_paths& paths) {
  std::vector<debug::call> calls;
  bool in_launch_stub = false;
  for (const debug::address& frame : frames) {
    for (debug::call one : debug::calls_at(frame)) {
      const bool is_stub = one.function.find("__device_stub_") != std::string::npos;
      if (std::exchange(in_launch_stub, is_stub) || is_stub) continue;
      one.file = paths.original(one.file);
      calls.push_back(std::move(one));
    }
  }
  return calls;
}

bool is_users(const debug::call& one) {
  std::error_code unreadable;
  return one.line != 0 && std::filesystem::exists(one.file, unreadable) &&
         !sim::is_library_path(one.file);
}

}  // namespace

std::optional<location> user_line_in(const sim::event::host_stack& frames,
                                     const staged_paths& paths, const std::string& role) {
  for (const debug::call& one : calls_in(frames, paths)) {
    if (is_users(one)) return location{one.file, one.line, role};
  }
  return std::nullopt;
}

std::optional<location> location_of(const sim::event::place& place, const staged_paths& paths) {
  if (place.line != 0) return location{paths.original(place.file), place.line, place.role};
  return user_line_in(place.on_host, paths, place.role);
}

bool drops_result(std::string function, const sim::event::host_stack& frames,
                  const staged_paths& paths) {
  for (const debug::call& one : calls_in(frames, paths)) {
    if (one.file.ends_with("/cuda_runtime.h") || one.file.ends_with("/device_functions.h"))
      continue;
    if (!is_users(one)) return false;
    const result_use use = use_of_result(contents_of(one.file), one.line, function);
    if (use != result_use::returned) return use == result_use::dropped;
    function = one.function.substr(0, one.function.find('<'));
  }
  return false;
}

}  // namespace lanewise::lab
