// Where variables lie, and how large they are. For one thread at a time.
#pragma once

#include "debug/object.hpp"

namespace lanewise::debug {

struct static_variable {
  std::uint64_t offset = 0;  // as in `address`
  std::uint64_t bytes = 0;
  std::string name;
};

// The one that holds this address, by the symbol table. Nothing if two disagree.
std::optional<static_variable> static_variable_at(const address& data);

struct local_variable {
  std::int64_t offset = 0;  // from the canonical frame address
  std::uint64_t bytes = 0;
  std::string name;
  bool is_array = false;
};

// Those in scope at an instruction that have a fixed size and a fixed place in the frame, largest
// first: one that lies inside another only borrows its bytes.
//
// There are none unless GCC compiled the code with -g and -fstack-reuse=none. Without that, a
// variable's place may hold a temporary of another size.
std::vector<local_variable> local_variables_at(const address& code);

}  // namespace lanewise::debug
