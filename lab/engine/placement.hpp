#pragma once

#include "lab/engine/fault.hpp"
#include "lab/engine/machine.hpp"
#include "lab/engine/trial.hpp"

#include <map>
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

  // Changes with any bit of what `inspect` looks at in the outputs.
  [[nodiscard]] std::size_t digest() const;
  void fetch(std::size_t buffer_index, region target) const;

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
    memory pristine;            // for those that are restored
    memory expected = nullptr;  // if the trial keeps it
  };

  enum class toward : bool { captured, placed };
  using piece_action = std::function<void(region piece, std::size_t offset)>;

  placed place(const buffer& source, bool managed);
  void relocate(region items, const section& part, toward way) const;
  void upload(const buffer& source, std::byte* target) const;
  void download(const placed& one, const section& part, const piece_action& action) const;

  [[nodiscard]] std::byte guard_value(const placed& one, const region& guard) const;
  [[nodiscard]] std::optional<fault> inspect_guard(const placed& one, const region& guard) const;
  [[nodiscard]] std::optional<fault> inspect_items(const placed& one) const;

  machine& host_;
  std::vector<placed> buffers_;
  std::map<std::uint64_t, const placed*> by_captured_address_;
  std::map<std::uint64_t, const placed*> by_placed_address_;
  arguments arguments_;
  std::byte poison_{};
};

}  // namespace lanewise::lab
