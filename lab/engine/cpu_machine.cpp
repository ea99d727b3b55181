#include "lab/engine/host_copy.hpp"
#include "lab/engine/machine.hpp"

#include <lanewise/detail/prefetch.hpp>
#include <lanewise/detail/threads.hpp>

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <fstream>

namespace lanewise::lab {
namespace {

// Calls `action(first, bytes)` on every thread.
template <class Action>
void for_runs(std::size_t bytes, const Action& action) {
  const std::size_t runs = std::clamp<std::size_t>(bytes / detail::piece_bytes, 1, 256);
  const auto start = [&](std::size_t run) {
    return std::min(padded(bytes / runs + 1) * run, bytes);
  };
  detail::for_each_piece(cpu{}, static_cast<std::int64_t>(runs), [&](std::int64_t piece) {
    const auto run = static_cast<std::size_t>(piece);
    action(start(run), start(run + 1) - start(run));
  });
}

constexpr std::size_t least_streamed_bytes = std::size_t{16} << 20;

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
    // As NumPy does for its own arrays. It is only advice.
    const auto page = static_cast<std::size_t>(getpagesize());
    const std::size_t lead = reinterpret_cast<std::uintptr_t>(block) % page;
    madvise(static_cast<std::byte*>(block) - lead, bytes + lead, MADV_HUGEPAGE);
    return {static_cast<std::byte*>(block), std::free};
  }

  void copy(region target, const std::byte* source) override {
    for_runs(target.size(), [&](std::size_t first, std::size_t bytes) {
      copy_run(target.data() + first, source + first, bytes, target.size() >= least_streamed_bytes);
    });
  }

  void fill(region target, std::byte value) override { std::ranges::fill(target, value); }

  // Memory moves a line at a time, so one word of each brings in all of it.
  void read(region source) override {
    for_runs(source.size(), [&](std::size_t first, std::size_t bytes) {
      std::byte seen{};
      for (std::size_t offset = first; offset < first + bytes; offset += line_bytes) {
        detail::prefetch_run(source.data() + offset, detail::prefetch_distance);
        seen ^= source[offset];
      }
      sink_ = seen;
    });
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

  std::atomic<std::byte> sink_;
};

}  // namespace

std::unique_ptr<machine> make_cpu_machine() { return std::make_unique<cpu_machine>(); }

}  // namespace lanewise::lab
