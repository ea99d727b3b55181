// Unformatted input and output, which C++'s streams also come down to.
#include "sim/host/interpose.hpp"
#include "sim/host/reporting.hpp"

#include <sys/uio.h>

#include <cstdio>

namespace lanewise::sim::host {
namespace {

// `done` is what the system call returned.
[[gnu::always_inline]] inline ssize_t transferred(ssize_t done, const void* buffer,
                                                  host_access kind) {
  if (done > 0) see_access(buffer, static_cast<std::size_t>(done), kind);
  return done;
}

[[gnu::always_inline]] inline ssize_t transferred(ssize_t done, const iovec* parts,
                                                  host_access kind) {
  for (ssize_t left = done; left > 0; ++parts)
    left -=
        transferred(std::min(left, static_cast<ssize_t>(parts->iov_len)), parts->iov_base, kind);
  return done;
}

}  // namespace

LANEWISE_INTERPOSE(ssize_t, read, int file, void* buffer, std::size_t bytes) {
  return transferred(real_read(file, buffer, bytes), buffer, host_access::write);
}

LANEWISE_INTERPOSE(ssize_t, pread, int file, void* buffer, std::size_t bytes, off_t offset) {
  return transferred(real_pread(file, buffer, bytes, offset), buffer, host_access::write);
}

LANEWISE_INTERPOSE(ssize_t, pread64, int file, void* buffer, std::size_t bytes, off_t offset) {
  return transferred(real_pread64(file, buffer, bytes, offset), buffer, host_access::write);
}

LANEWISE_INTERPOSE(ssize_t, readv, int file, const iovec* parts, int count) {
  return transferred(real_readv(file, parts, count), parts, host_access::write);
}

LANEWISE_INTERPOSE(ssize_t, write, int file, const void* buffer, std::size_t bytes) {
  return transferred(real_write(file, buffer, bytes), buffer, host_access::read);
}

LANEWISE_INTERPOSE(ssize_t, pwrite, int file, const void* buffer, std::size_t bytes, off_t offset) {
  return transferred(real_pwrite(file, buffer, bytes, offset), buffer, host_access::read);
}

LANEWISE_INTERPOSE(ssize_t, pwrite64, int file, const void* buffer, std::size_t bytes,
                   off_t offset) {
  return transferred(real_pwrite64(file, buffer, bytes, offset), buffer, host_access::read);
}

LANEWISE_INTERPOSE(ssize_t, writev, int file, const iovec* parts, int count) {
  return transferred(real_writev(file, parts, count), parts, host_access::read);
}

LANEWISE_INTERPOSE(std::size_t, fread, void* items, std::size_t item_bytes, std::size_t count,
                   FILE* file) {
  const std::size_t done = real_fread(items, item_bytes, count, file);
  see_write(items, done * item_bytes);
  return done;
}

LANEWISE_INTERPOSE(std::size_t, fwrite, const void* items, std::size_t item_bytes,
                   std::size_t count, FILE* file) {
  see_read(items, count * item_bytes);
  return real_fwrite(items, item_bytes, count, file);
}

LANEWISE_INTERPOSE(char*, fgets, char* line, int capacity, FILE* file) {
  char* filled = real_fgets(line, capacity, file);
  if (filled != nullptr) see_string(line, host_access::write);
  return filled;
}

LANEWISE_INTERPOSE(int, fputs, const char* text, FILE* file) {
  see_string(text, host_access::read);
  return real_fputs(text, file);
}

LANEWISE_INTERPOSE(int, puts, const char* text) {
  see_string(text, host_access::read);
  return real_puts(text);
}

}  // namespace lanewise::sim::host
