// Step 4 of docs/tutorial.md: the same sums from the library.
#include "matrix.hpp"

#include <lanewise/lanewise.hpp>

namespace lw = lanewise;

int main() try {
  const device_array<float> matrix = make_matrix();
  const device_array<float> sums = make_sums();
  lw::sum(lw::gpu{}, lw::view{matrix.data(), {rows, columns}}, sums, {.axis = 1});
  print_first(sums);
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
