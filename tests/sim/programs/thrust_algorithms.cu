// Large enough for many blocks, and for a partial tile. Exits with 1 if a result is wrong.
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

#include <algorithm>
#include <numeric>
#include <vector>

struct by_last_digit {
  __host__ __device__ bool operator()(int a, int b) const { return a % 10 < b % 10; }
};

int main() try {
  std::vector<int> expected(20'011);
  for (int i = 0; int& item : expected) item = ++i * 7919 % 1000;
  thrust::device_vector<int> items(expected.begin(), expected.end());
  bool right =
      thrust::reduce(items.begin(), items.end()) == std::reduce(expected.begin(), expected.end());

  thrust::sort(items.begin(), items.end());
  std::ranges::sort(expected);
  thrust::stable_sort(items.begin(), items.end(), by_last_digit{});
  std::ranges::stable_sort(expected, by_last_digit{});
  thrust::inclusive_scan(items.begin(), items.end(), items.begin());
  std::inclusive_scan(expected.begin(), expected.end(), expected.begin());

  const thrust::host_vector<int> result = items;
  right = right && std::equal(expected.begin(), expected.end(), result.begin());
  return right ? 0 : 1;
} catch (...) {
  return 1;
}
