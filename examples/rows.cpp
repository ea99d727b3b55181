// Plain C++, on the CPU. With device pointers and lw::gpu{stream}, the calls are the same.
#include <lanewise/lanewise.hpp>

#include <iostream>
#include <vector>

namespace lw = lanewise;

int main() try {
  std::vector<float> table{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 20, 30};
  std::vector<int> picks{1, -2};
  std::vector<float> rows(6);
  std::vector<float> totals(2);

  const lw::cpu on;  // or lw::gpu on{stream}, with device pointers
  const lw::view picked{rows.data(), {2, 3}};
  lw::gather(on, lw::view{table.data(), {4, 3}}, picks, picked, {.axis = 0});
  lw::reverse(on, picked, picked, {.axis = 1});
  lw::sum(on, picked, totals, {.axis = 1});

  std::cout << totals[0] << ' ' << totals[1] << '\n';
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
