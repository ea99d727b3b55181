// Picks a case by the program's arguments: its name, and then `faulty` or `sound`.
#pragma once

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

inline int run_case(char** arguments,
                    const std::map<std::string, std::function<void(bool faulty)>>& cases) {
  cases.at(arguments[1])(std::string(arguments[2]) == "faulty");
  return 0;
}
