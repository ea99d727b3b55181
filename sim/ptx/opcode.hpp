#pragma once

#include "sim/ptx/syntax.hpp"

#include <algorithm>
#include <initializer_list>

namespace lanewise::sim::ptx {

// Thrown while decoding an instruction that the simulator does not have.
struct unknown_instruction {};

// `ld.global.v2.f32`, taken apart. A decoder takes the modifiers that it understands, and any that
// are left make the instruction unsupported: none is ever ignored by accident.
class opcode {
 public:
  // The first `understood` characters, if that is more than the name, count as taken.
  explicit opcode(std::string_view text, std::size_t understood = 0)
      : name(text.substr(0, text.find('.'))) {
    for (text.remove_prefix(std::max(name.size(), understood)); !text.empty();) {
      const std::string_view word = text.substr(1, text.find('.', 1) - 1);
      text.remove_prefix(word.size() + 1);
      if (const auto found = type_named(word)) {
        types_.push_back(*found);
      } else {
        modifiers_.push_back(word);
      }
    }
  }

  [[nodiscard]] bool has(std::string_view modifier) const {
    return std::ranges::count(modifiers_, modifier) > 0;
  }
  bool take(std::string_view modifier) { return std::erase(modifiers_, modifier) > 0; }

  // The first of these that it has, or nothing.
  std::string_view take_one_of(std::initializer_list<std::string_view> choices) {
    const auto* found = std::ranges::find_if(choices, [this](auto choice) { return take(choice); });
    return found == choices.end() ? std::string_view() : *found;
  }

  space take_space() {
    for (const std::string_view word : modifiers_) {
      if (const auto found = space_named(word)) return take(word), *found;
    }
    return space::generic;
  }

  void drop_cache_hints() {
    std::erase_if(modifiers_,
                  [](auto word) { return word.starts_with("L1") || word.starts_with("L2"); });
    while (!take_one_of({"ca", "cg", "cs", "lu", "cv", "wb", "wt", "nc", "weak"}).empty()) {
    }
  }

  [[nodiscard]] type type_at(std::size_t index) const {
    if (index >= types_.size() || types_[index].bits > 64) throw unknown_instruction{};
    return types_[index];
  }

  [[nodiscard]] std::size_t type_count() const { return types_.size(); }
  [[nodiscard]] bool exhausted() const { return modifiers_.empty(); }

  std::string_view name;

 private:
  std::vector<type> types_;
  std::vector<std::string_view> modifiers_;
};

}  // namespace lanewise::sim::ptx
