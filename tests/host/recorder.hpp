// An observer that writes down what it is told, and a fixture that gives it a page to watch.
#pragma once

#include "sim/host/hooks.hpp"

#include <gmock/gmock.h>

#include <string>
#include <vector>

namespace lanewise::sim {

inline constexpr std::size_t page_bytes = 4096;

host_hooks& hooks();

inline std::uint64_t address_of(void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

class observed_test : public testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

  // Since the last time, as in "read 8+4": four bytes, eight past the start of `page`.
  static std::vector<std::string> take_events();
  static const void* last_code();
  // Whether a plain access has followed a write that does not happen before it.
  static bool has_raced();

  template <class Value>
  Value& at(std::ptrdiff_t offset) {
    return *reinterpret_cast<Value*>(page + offset);
  }

  char* page = nullptr;  // watched, unlike its two neighbours
};

}  // namespace lanewise::sim
