// What the engine needs of a processor and its memory.
#pragma once

#include "sim/counts.hpp"

#include <lanewise/backend.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>

namespace lanewise::lab {

enum class clock : std::uint8_t { events, wall };

using memory = std::shared_ptr<std::byte>;
using region = std::span<std::byte>;
using work = std::function<void()>;

// The lab cannot go on, through no fault of a variant.
class cannot_judge : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class no_gpu : public cannot_judge {
  using cannot_judge::cannot_judge;
};

// Operations take effect in the order of their calls.
class machine {
 public:
  static constexpr std::size_t alignment = 256;

  machine() = default;
  machine(const machine&) = delete;
  machine& operator=(const machine&) = delete;
  virtual ~machine() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual CUstream_st* stream() const { return nullptr; }
  // False once a fault has left it unable to run anything more.
  [[nodiscard]] virtual bool usable() const { return true; }
  // A simulator counts and checks what runs on it, and cannot time it.
  [[nodiscard]] virtual bool simulated() const { return false; }
  virtual sim::activity take_activity() { return {}; }

  virtual memory allocate(std::size_t bytes, bool managed) = 0;
  // The source may be on the host, where it must stay as it is until the next `run` has returned.
  virtual void copy(region target, const std::byte* source) = 0;
  // A copy to the host, which has finished on return.
  virtual void download(region target, const std::byte* source) { copy(target, source); }
  virtual void fill(region target, std::byte value) = 0;
  // Reads as fast as it can. The region is aligned, and padded to a multiple of the alignment.
  virtual void read(region source) = 0;
  // Both lie in its own memory.
  virtual bool same(region first, const std::byte* second) = 0;

  virtual void launch_nothing() {}

  // Runs the work to its end, and throws whatever went wrong with it.
  virtual void run(const work& task) = 0;
  // As `run`, in microseconds. Nothing if that clock cannot time this work.
  virtual std::optional<double> time(const work& task, clock kind) = 0;

  // Empties the caches by reading, since writing would leave dirty lines for the timed work to pay
  // for.
  void evict_caches();

 protected:
  [[nodiscard]] virtual std::size_t eviction_bytes() const = 0;
  double wall_time(const work& task);

 private:
  memory eviction_buffer_;
};

constexpr std::size_t padded(std::size_t bytes) {
  return (bytes + machine::alignment - 1) / machine::alignment * machine::alignment;
}

std::unique_ptr<machine> make_cpu_machine();
// Throws no_gpu where there is none, and cannot_judge where there is one that will not start.
std::unique_ptr<machine> make_gpu_machine();

}  // namespace lanewise::lab
