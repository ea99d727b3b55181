#include "lab/program/toolkit.hpp"

#include "debug/object.hpp"
#include "lab/program/process.hpp"

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <fmt/format.h>

namespace lanewise::lab {
namespace {

namespace fs = std::filesystem;

constexpr int cuda_major = CUDART_VERSION / 1000;

bool suits_our_runtime(const fs::path& nvcc) {
  const std::string release = fmt::format("release {}.", cuda_major);
  bool found = false;
  run({{nvcc, "--version"}},
      [&](std::string_view line) { found |= line.find(release) != std::string_view::npos; });
  return found;
}

}  // namespace

fs::path find_nvcc() {
  if (const char* chosen = std::getenv("CUDACXX"); chosen != nullptr && *chosen != '\0')
    return chosen;
  std::vector<fs::path> candidates = all_on_path("nvcc");
#ifdef LANEWISE_NVCC
  candidates.emplace_back(LANEWISE_NVCC);
#endif
  std::string others;
  for (const fs::path& nvcc : candidates) {
    if (!fs::exists(nvcc)) continue;
    if (suits_our_runtime(nvcc)) return nvcc;
    others = fmt::format(" ({} is from another)", nvcc.string());
  }
  throw cannot_judge(
      fmt::format("nvcc was not found for CUDA {}{}; put it on the PATH, name it in CUDACXX, or "
                  "install the Python package's extra, lanewise[nvcc]",
                  cuda_major, others));
}

fs::path runtime_library() {
  return debug::address_of(dlsym(RTLD_NEXT, "cudaMalloc")).value_or(debug::address{}).file;
}

}  // namespace lanewise::lab
