// The functions of <cstring>.
#include "sim/host/interpose.hpp"
#include "sim/host/reporting.hpp"

namespace lanewise::sim::host {
namespace {

std::size_t bytes_through(const void* first, const void* last) {
  return as_number(last) - as_number(first) + 1;
}

// Both strings are read as far as they agree, and one byte more.
[[gnu::always_inline]] inline void see_comparison(const char* left, const char* right,
                                                  std::size_t limit) {
  if (limit == 0 || !is_observed()) return;
  std::size_t last = 0;
  while (last + 1 < limit && left[last] == right[last] && left[last] != '\0') ++last;
  see_read(left, last + 1);
  see_read(right, last + 1);
}

[[gnu::always_inline]] inline void see_string_copy(const char* target, const char* source) {
  if (!is_observed()) return;
  const std::size_t bytes = string_bytes(source);
  see_read(source, bytes);
  see_write(target, bytes);
}

[[gnu::always_inline]] inline void see_append(const char* target, const char* source,
                                              std::size_t limit) {
  if (!is_observed()) return;
  const std::size_t old_bytes = string_bytes(target);
  const std::size_t added_bytes = string_bytes(source, limit);
  const bool is_cut_short = added_bytes == 0 || source[added_bytes - 1] != '\0';
  see_read(target, old_bytes);
  see_read(source, added_bytes);
  see_write(target + old_bytes - 1, added_bytes + (is_cut_short ? 1 : 0));
}

}  // namespace

LANEWISE_INTERPOSE(void*, memcpy, void* target, const void* source, std::size_t bytes) {
  see_copy(target, source, bytes);
  return real_memcpy(target, source, bytes);
}

LANEWISE_INTERPOSE(void*, memmove, void* target, const void* source, std::size_t bytes) {
  see_copy(target, source, bytes);
  return real_memmove(target, source, bytes);
}

LANEWISE_INTERPOSE(void*, mempcpy, void* target, const void* source, std::size_t bytes) {
  see_copy(target, source, bytes);
  return real_mempcpy(target, source, bytes);
}

LANEWISE_INTERPOSE(void*, memset, void* target, int value, std::size_t bytes) {
  see_write(target, bytes);
  return real_memset(target, value, bytes);
}

LANEWISE_INTERPOSE(void, bzero, void* target, std::size_t bytes) {
  see_write(target, bytes);
  real_bzero(target, bytes);
}

LANEWISE_INTERPOSE(int, memcmp, const void* left, const void* right, std::size_t bytes) {
  see_read(left, bytes);
  see_read(right, bytes);
  return real_memcmp(left, right, bytes);
}

LANEWISE_INTERPOSE(void*, memchr, const void* first, int value, std::size_t bytes) {
  void* found = real_memchr(first, value, bytes);
  see_read(first, found != nullptr ? bytes_through(first, found) : bytes);
  return found;
}

LANEWISE_INTERPOSE(std::size_t, strlen, const char* text) {
  const std::size_t length = real_strlen(text);
  see_read(text, length + 1);
  return length;
}

LANEWISE_INTERPOSE(std::size_t, strnlen, const char* text, std::size_t limit) {
  const std::size_t length = real_strnlen(text, limit);
  see_read(text, std::min(length + 1, limit));
  return length;
}

LANEWISE_INTERPOSE(char*, strchr, const char* text, int letter) {
  char* found = real_strchr(text, letter);
  see_string(text, host_access::read, found != nullptr ? bytes_through(text, found) : SIZE_MAX);
  return found;
}

LANEWISE_INTERPOSE(char*, strrchr, const char* text, int letter) {
  see_string(text, host_access::read);
  return real_strrchr(text, letter);
}

LANEWISE_INTERPOSE(char*, strstr, const char* text, const char* part) {
  char* found = real_strstr(text, part);
  if (!is_observed()) return found;
  const char* end = found != nullptr ? found + real_strlen(part) : nullptr;
  see_string(text, host_access::read,
             end != nullptr ? static_cast<std::size_t>(end - text) : SIZE_MAX);
  see_string(part, host_access::read);
  return found;
}

LANEWISE_INTERPOSE(int, strcmp, const char* left, const char* right) {
  see_comparison(left, right, SIZE_MAX);
  return real_strcmp(left, right);
}

LANEWISE_INTERPOSE(int, strncmp, const char* left, const char* right, std::size_t limit) {
  see_comparison(left, right, limit);
  return real_strncmp(left, right, limit);
}

LANEWISE_INTERPOSE(char*, strcpy, char* target, const char* source) {
  see_string_copy(target, source);
  return real_strcpy(target, source);
}

LANEWISE_INTERPOSE(char*, stpcpy, char* target, const char* source) {
  see_string_copy(target, source);
  return real_stpcpy(target, source);
}

LANEWISE_INTERPOSE(char*, strncpy, char* target, const char* source, std::size_t bytes) {
  see_string(source, host_access::read, bytes);
  see_write(target, bytes);
  return real_strncpy(target, source, bytes);
}

LANEWISE_INTERPOSE(char*, strcat, char* target, const char* source) {
  see_append(target, source, SIZE_MAX);
  return real_strcat(target, source);
}

LANEWISE_INTERPOSE(char*, strncat, char* target, const char* source, std::size_t limit) {
  see_append(target, source, limit);
  return real_strncat(target, source, limit);
}

LANEWISE_INTERPOSE(char*, strdup, const char* text) {
  see_string(text, host_access::read);
  return real_strdup(text);
}

}  // namespace lanewise::sim::host
