#include "lab/program/preload.hpp"

#include "debug/object.hpp"
#include "lab/engine/machine.hpp"
#include "sim/runtime/settings.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>

namespace lanewise::lab {
namespace {

namespace fs = std::filesystem;

// LD_PRELOAD cannot hold a path with a space or a colon, so it names a descriptor that we keep
// open.
std::string preload_name(const char* file) {
  const fs::path library =
      fs::canonical("/proc/self/exe").parent_path() / LANEWISE_BIN_TO_LIB / file;
  const int descriptor = open(library.c_str(), O_RDONLY);
  if (descriptor < 0) throw cannot_judge(library.lexically_normal().string() + " is missing");
  return fmt::format("/proc/{}/fd/{}", getpid(), descriptor);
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

environment gpu_environment() {
  const fs::path runtime =
      debug::address_of(dlsym(RTLD_NEXT, "cudaMalloc")).value_or(debug::address{}).file;
  return {{"LD_LIBRARY_PATH", after_ours("LD_LIBRARY_PATH", runtime.parent_path())}};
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
