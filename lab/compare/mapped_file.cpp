#include "lab/compare/mapped_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

namespace lanewise::lab {
namespace {

// Closes the descriptor.
writable_contents map(int descriptor, std::size_t bytes, int protection,
                      const std::filesystem::path& name) {
  void* start = mmap(nullptr, bytes, protection, MAP_SHARED, descriptor, 0);
  const int reason = errno;
  close(descriptor);
  if (start == MAP_FAILED)
    throw cannot_judge(fmt::format("cannot map {}: {}", name.string(), std::strerror(reason)));
  const region all(static_cast<std::byte*>(start), bytes);
  return {all,
          {std::shared_ptr<void>(start, [bytes](void* mapped) { munmap(mapped, bytes); }), all}};
}

}  // namespace

contents mapped_contents(const std::filesystem::path& file) {
  const std::size_t bytes = std::filesystem::file_size(file);
  return map(open(file.c_str(), O_RDONLY | O_CLOEXEC), bytes, PROT_READ, file).view;
}

writable_contents fresh_contents(const std::filesystem::path& folder, std::size_t bytes) {
  std::string name = folder / "contents-XXXXXX";
  const int descriptor = mkstemp(name.data());
  unlink(name.c_str());
  // A full disk must show here, and not as a signal when a page is first written.
  if (const int reason = posix_fallocate(descriptor, 0, static_cast<off_t>(bytes)); reason != 0) {
    close(descriptor);
    throw cannot_judge(fmt::format("cannot write {} bytes to {}: {}", bytes, folder.string(),
                                   std::strerror(reason)));
  }
  return map(descriptor, bytes, PROT_READ | PROT_WRITE, name);
}

}  // namespace lanewise::lab
