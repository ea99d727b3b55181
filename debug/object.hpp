// What the host compiler's debugging information says of an executable or a shared library.
#pragma once

#include "debug/types.hpp"

#include <memory>
#include <optional>

namespace lanewise::debug {

// An address of code or data, in a form that means the same to another process.
struct address {
  std::string file;
  std::uint64_t offset = 0;
};

// Nothing if no file of this process holds it.
std::optional<address> address_of(const void* pointer);

struct call {
  std::string function;
  std::string file;
  std::uint64_t line = 0;
};

struct signature {
  std::vector<const type*> parameters;
  std::string file;
  std::uint64_t line = 0;
  std::vector<std::string> names = {};  // one for each parameter; empty if it has none
};

// These find nothing in a file that was built without -g. Types last as long as the process.

// The line of an instruction, and then those of the calls that were inlined to get there.
std::vector<call> calls_at(const address& code);
std::optional<signature> function_at(const address& code);
// For an array, the type of its items.
const type* variable_at(const address& data);

}  // namespace lanewise::debug
