#include "lab/engine/machine.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

namespace lanewise::lab {
namespace {

class cpu_machine final : public machine {
 public:
  [[nodiscard]] std::string name() const override {
    std::ifstream description("/proc/cpuinfo");
    for (std::string line; std::getline(description, line);) {
      if (line.starts_with("model name")) return line.substr(line.find(':') + 2);
    }
    return "CPU";
  }

  memory allocate(std::size_t bytes, bool /*managed*/) override {
    void* block = std::aligned_alloc(alignment, padded(bytes + 1));
    if (block == nullptr) {
      throw cannot_judge(fmt::format("the host has no room for {} more bytes", bytes));
    }
    return {static_cast<std::byte*>(block), std::free};
  }

  void copy(region target, const std::byte* source) override {
    std::copy_n(source, target.size(), target.data());
  }

  void fill(region target, std::byte value) override { std::ranges::fill(target, value); }

  // Memory moves a line at a time, so one word of each brings in all of it.
  void read(region source) override {
    constexpr std::size_t line_bytes = 64;
    std::byte seen{};
    for (std::size_t offset = 0; offset < source.size(); offset += line_bytes) {
      seen ^= source[offset];
    }
    sink_ = seen;
  }

  bool same(region first, const std::byte* second) override {
    return std::memcmp(first.data(), second, first.size()) == 0;
  }

  void run(const work& task) override { task(); }

  std::optional<double> time(const work& task, clock kind) override {
    if (kind != clock::wall) return std::nullopt;
    return wall_time(task);
  }

 private:
  [[nodiscard]] std::size_t eviction_bytes() const override {
    constexpr long least = 64L << 20;
    constexpr long most = 256L << 20;  // a server reports caches that one core cannot fill
    return static_cast<std::size_t>(std::clamp(2 * sysconf(_SC_LEVEL3_CACHE_SIZE), least, most));
  }

  volatile std::byte sink_{};
};

}  // namespace

std::unique_ptr<machine> make_cpu_machine() { return std::make_unique<cpu_machine>(); }

}  // namespace lanewise::lab
