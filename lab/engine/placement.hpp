#pragma once

#include "lab/engine/fault.hpp"
#include "lab/engine/machine.hpp"
#include "lab/engine/trial.hpp"

#include <optional>
#include <vector>

namespace lanewise::lab {

// A trial's buffers in one machine's memory, each between two guard bands.
class placement {
 public:
  static constexpr std::size_t guard_bytes = 4096;

  placement(machine& host, const trial& subject);

  [[nodiscard]] machine& host() const { return host_; }
  [[nodiscard]] const arguments& pointers() const { return arguments_; }

  // Puts everything in its starting state, with `poison` in every byte of the outputs.
  void reset(std::byte poison);
  // What has gone wrong since `reset`, if anything.
  [[nodiscard]] std::optional<fault> inspect() const;

  // Undoes a correct run, without touching the host.
  void restore();
  void pull_into_cache() const;

 private:
  struct placed {
    const buffer* source;
    memory block;
    region front_guard;
    region items;
    region back_guard;
    memory pristine;  // for in-place buffers
  };

  [[nodiscard]] std::byte guard_value(const placed& one, const region& guard) const;
  [[nodiscard]] std::optional<fault> inspect_guard(const placed& one, const region& guard) const;
  [[nodiscard]] std::optional<fault> inspect_items(const placed& one) const;

  machine& host_;
  std::vector<placed> buffers_;
  arguments arguments_;
  std::byte poison_{};
};

}  // namespace lanewise::lab
