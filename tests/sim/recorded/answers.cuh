// Prints what the runtime answers.
#pragma once

#include <cstdio>
#include <string>

// The name without its prefix. It also clears the error.
inline std::string answer(cudaError_t status) {
  (void)cudaGetLastError();
  if (status == cudaSuccess) return "ok";
  return std::string(cudaGetErrorName(status)).substr(std::string("cudaError").size());
}

#define SHOW(...) std::printf("%s: %s\n", #__VA_ARGS__, answer((__VA_ARGS__)).c_str())
#define SHOW_NUMBER(...) \
  std::printf("%s: %lld\n", #__VA_ARGS__, static_cast<long long>(__VA_ARGS__))
