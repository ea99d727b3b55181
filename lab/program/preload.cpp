#include "lab/program/preload.hpp"

#include "lab/engine/machine.hpp"
#include "sim/runtime/settings.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>

namespace lanewise::lab {
namespace {

namespace fs = std::filesystem;

// LD_PRELOAD cannot hold a path with a space or a colon, so it goes through a descriptor that we
// keep open. That is of the folder, so that the library finds its neighbours.
std::string preload_name(const char* file) {
  static const fs::path folder = fs::canonical("/proc/self/exe").parent_path();
  static const int descriptor = open(folder.c_str(), O_PATH);  // `study` needs it after an exec
  if (!fs::exists(folder / file))
    throw cannot_judge((folder / file).lexically_normal().string() + " is missing");
  return fmt::format("/proc/{}/fd/{}/{}", getpid(), descriptor, file);
}

std::string after_ours(const char* variable, const std::string& entry) {
  const char* ours = std::getenv(variable);
  return ours != nullptr && *ours != '\0' ? fmt::format("{}:{}", ours, entry) : entry;
}

}  // namespace

environment simulator_environment(const sim::limits& limits, bool profile) {
  static const std::string simulator = preload_name("liblanewise-simulator.so");
  return {{"LD_PRELOAD", after_ours("LD_PRELOAD", simulator)},
          {sim::setting::profile, profile ? "1" : "0"},
          {sim::setting::memory_bytes, std::to_string(limits.memory_bytes)},
          {sim::setting::ptx_bytes, std::to_string(limits.ptx_bytes)},
          {sim::setting::steps, std::to_string(limits.steps)}};
}

environment gpu_environment(const fs::path& runtime_library) {
  return {{"LD_LIBRARY_PATH", after_ours("LD_LIBRARY_PATH", runtime_library.parent_path())}};
}

environment with_capture(environment runtime) {
  static const std::string capture = preload_name("liblanewise-capture.so");
  const auto [preloaded, is_new] =
      runtime.try_emplace("LD_PRELOAD", after_ours("LD_PRELOAD", capture));
  // Last but for the simulator, since a sanitizer's library must stay first.
  if (!is_new) preloaded->second.insert(preloaded->second.rfind(':') + 1, capture + ':');
  return runtime;
}

}  // namespace lanewise::lab
