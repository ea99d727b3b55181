// What a kernel does through each of its pointers, as far as its optimised PTX shows.
#pragma once

#include "sim/ptx/syntax.hpp"

namespace lanewise::lab {

// It errs toward more use than there is.
struct memory_use {
  bool reads = false;
  bool writes = false;
  bool needs_contents = false;  // its first access in the code is no plain store

  [[nodiscard]] bool any() const { return reads || writes; }
  memory_use& operator|=(const memory_use& more) {
    return *this = {reads || more.reads, writes || more.writes,
                    needs_contents || more.needs_contents};
  }
};

inline constexpr memory_use unknown_use{true, true, true};

class pointer_use {
 public:
  pointer_use(const sim::ptx::module& code, std::string_view kernel);

  [[nodiscard]] memory_use of_parameter(std::size_t index, std::uint64_t offset) const;
  [[nodiscard]] memory_use of_variable(const std::string& name) const;
  [[nodiscard]] bool uses_textures() const { return uses_textures_; }

 private:
  // A variable, or a place in a parameter.
  struct source {
    std::string variable;
    std::size_t parameter = 0;
    std::optional<std::uint64_t> offset = {};  // none for somewhere in it

    auto operator<=>(const source&) const = default;
  };

  class tracer;

  std::map<source, memory_use> uses_;
  bool uses_textures_ = false;
};

}  // namespace lanewise::lab
