#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>

namespace lanewise::detail::on_cpu {

struct frees {
  void operator()(void* memory) const { std::free(memory); }
};

template <class T>
using scratch = std::unique_ptr<T[], frees>;

// Aligned to a line, and not initialised. Throws std::bad_alloc.
void* allocate_scratch(std::size_t bytes);

template <class T>
scratch<T> make_scratch(std::int64_t count) {
  return scratch<T>(static_cast<T*>(allocate_scratch(static_cast<std::size_t>(count) * sizeof(T))));
}

}  // namespace lanewise::detail::on_cpu
