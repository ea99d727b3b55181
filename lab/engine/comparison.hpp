#pragma once

#include "lab/engine/fault.hpp"
#include "lab/engine/trial.hpp"

#include <optional>

namespace lanewise::lab {

// Nothing unless it is a float, of any width.
std::optional<double> as_real(const std::byte* scalar, detail::item_type type);
std::string text_of(const std::byte* scalar, detail::item_type type);

// Compares what a run left in a section of a buffer with what was expected, a piece at a time.
class comparison {
 public:
  comparison(const buffer& whole, const section& part, std::byte poison)
      : use_(whole.use),
        part_(part),
        expected_(whole.expected.bytes().subspan(part.offset)),
        poison_(poison) {}

  // Takes the next whole items.
  void add(std::span<const std::byte> actual);
  [[nodiscard]] std::optional<fault> result() const;

 private:
  [[nodiscard]] bool matches(const field& one, const std::byte* actual,
                             const std::byte* expected) const;
  void note_difference(const field& one, const std::byte* actual, std::size_t position);

  role use_;
  const section& part_;
  std::span<const std::byte> expected_;
  std::byte poison_;
  std::size_t bytes_done_ = 0;
  std::size_t mismatches_ = 0;
  std::vector<fault> first_;
};

}  // namespace lanewise::lab
