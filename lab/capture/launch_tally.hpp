// Counts the launches that one record stands for.
#pragma once

#include "lab/capture/record.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <span>

namespace lanewise::lab::capture {

// It lives in a mapped file, so a launch costs no system call, and the count outlasts a crash.
// It is never unmapped. Throws std::system_error.
inline launch_tally* new_tally(const std::filesystem::path& file) {
  const int descriptor = open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  int reason = descriptor < 0 ? errno : posix_fallocate(descriptor, 0, sizeof(launch_tally));
  void* start = MAP_FAILED;
  if (reason == 0) {
    start = mmap(nullptr, sizeof(launch_tally), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    reason = errno;
  }
  if (descriptor >= 0) close(descriptor);
  if (start == MAP_FAILED)
    throw std::system_error(reason, std::generic_category(), "cannot write " + file.string());
  return static_cast<launch_tally*>(start);
}

inline void add_to_digest(launch_tally& tally, std::span<const std::uint64_t> shape) {
  constexpr std::uint64_t odd_multiplier = 0x9e3779b97f4a7c15;
  for (const std::uint64_t word : shape) {
    tally.digest = (tally.digest + word + 1) * odd_multiplier;
    tally.digest ^= tally.digest >> 32;
  }
}

}  // namespace lanewise::lab::capture
