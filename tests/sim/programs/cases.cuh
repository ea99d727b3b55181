// Picks a case by the program's arguments: its name, and then `faulty` or `sound`.
#pragma once

#include <cstdio>
#include <functional>
#include <map>
#include <string>
#include <vector>

enum class start : bool { unwritten, zeroed };

inline int* ints(std::size_t count, start as = start::zeroed) {
  int* items = nullptr;
  cudaMalloc(&items, count * sizeof(int));
  if (as == start::zeroed) cudaMemset(items, 0, count * sizeof(int));
  return items;
}

inline std::vector<int> fetched(const int* items, std::size_t count) {
  std::vector<int> copy(count);
  cudaMemcpy(copy.data(), items, count * sizeof(int), cudaMemcpyDeviceToHost);
  return copy;
}

// Downloads a T, and has the host's code read all that `read` does of it.
template <class T, class Read>
void consume(const int* item, Read read) {
  constexpr std::size_t bytes = sizeof(T);
  const std::vector<int> copy = fetched(item, bytes / sizeof(int));
  std::printf("%g\n", static_cast<double>(read(*reinterpret_cast<const T*>(copy.data()))));
}

inline void consume(const int* item) {
  consume<int>(item, [](int value) { return value; });
}

inline int run_case(char** arguments,
                    const std::map<std::string, std::function<void(bool faulty)>>& cases) {
  const bool faulty = std::string(arguments[2]) == "faulty";
  cases.at(arguments[1])(faulty);
  // On a GPU, only this shows that a sound case has not crashed.
  return faulty || cudaDeviceSynchronize() == cudaSuccess ? 0 : 3;
}
