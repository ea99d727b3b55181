#include "lab/program/simulator.hpp"

#include "lab/engine/machine.hpp"
#include "sim/runtime/settings.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>

namespace lanewise::lab {

std::map<std::string, std::string> simulator_environment(const sim::limits& limits, bool profile) {
  const std::filesystem::path commands = std::filesystem::canonical("/proc/self/exe").parent_path();
  const std::filesystem::path library = commands / LANEWISE_BIN_TO_LIB / "liblanewise-simulator.so";
  // LD_PRELOAD cannot hold a path with a space or a colon, so it names a descriptor that we keep
  // open.
  static const int descriptor = open(library.c_str(), O_RDONLY);
  if (descriptor < 0)
    throw cannot_judge("the simulator is missing: " + library.lexically_normal().string());
  const char* others = std::getenv("LD_PRELOAD");
  return {{"LD_PRELOAD",
           fmt::format("{} /proc/{}/fd/{}", others != nullptr ? others : "", getpid(), descriptor)},
          {sim::setting::profile, profile ? "1" : "0"},
          {sim::setting::memory_bytes, std::to_string(limits.memory_bytes)},
          {sim::setting::ptx_bytes, std::to_string(limits.ptx_bytes)},
          {sim::setting::steps, std::to_string(limits.steps)}};
}

}  // namespace lanewise::lab
