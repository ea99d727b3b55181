#pragma once

#include "lab/engine/fault.hpp"
#include "lab/engine/trial.hpp"

#include <optional>

namespace lanewise::lab {

// Compares what a run left in a buffer with what was expected, a piece at a time.
class comparison {
 public:
  comparison(const buffer& wanted, std::byte poison) : wanted_(wanted), poison_(poison) {}

  // Takes the next whole items.
  void add(std::span<const std::byte> actual);
  [[nodiscard]] std::optional<fault> result() const;

 private:
  [[nodiscard]] bool matches(const std::byte* actual, const std::byte* expected) const;
  [[nodiscard]] fault describe(const std::byte* actual, const std::byte* expected,
                               std::size_t position) const;

  const buffer& wanted_;
  std::byte poison_;
  std::size_t bytes_done_ = 0;
  std::size_t mismatches_ = 0;
  std::optional<fault> first_;
};

}  // namespace lanewise::lab
