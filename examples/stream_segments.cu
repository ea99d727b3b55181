// Totals the prices in each of three baskets, on a stream. Prints 7.5 0 30.
#include "device_array.hpp"

#include <lanewise/lanewise.hpp>

#include <iostream>

namespace lw = lanewise;

int main() try {
  const device_array<float> prices({2.5F, 10, 5, 20});
  const device_array<int> bought({0, 2, 3, 1});
  const device_array<int> basket_offsets({0, 2, 2, 4});  // the second basket is empty
  const device_array<float> paid(std::vector<float>(4));
  const device_array<float> totals(std::vector<float>(3));

  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream));
  const lw::gpu on{stream};
  // In `clip` mode, both calls only queue their work. The default, `raise`, would wait for it.
  lw::gather(on, prices, bought, paid, {.mode = lw::index_mode::clip});
  lw::segment_sum(on, paid, basket_offsets, totals, {.mode = lw::index_mode::clip});
  check(cudaStreamSynchronize(stream));
  check(cudaStreamDestroy(stream));

  const std::vector<float> results(totals);
  std::cout << results[0] << ' ' << results[1] << ' ' << results[2] << '\n';
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
