// The printf and scanf families.
#include "sim/host/formats.hpp"
#include "sim/host/interpose.hpp"
#include "sim/host/reporting.hpp"

#include <cstdio>

namespace lanewise::sim::host {
namespace {

// `length` is what snprintf returned.
[[gnu::always_inline]] inline int printed_into(const char* text, std::size_t capacity, int length) {
  if (length >= 0) see_write(text, std::min(static_cast<std::size_t>(length) + 1, capacity));
  return length;
}

template <class Scan, class Source>
int scan(Scan& real, Source source, const char* format, std::va_list arguments, const void* code) {
  std::va_list targets;
  va_copy(targets, arguments);
  const int assigned = real(source, format, arguments);
  report_scanned_values(format, targets, assigned, code);
  va_end(targets);
  return assigned;
}

}  // namespace

// NOLINTBEGIN(modernize-avoid-variadic-functions): the C library chose these signatures

// The body of a variadic function, given the call of its twin that takes `arguments`.
#define LANEWISE_WITH_ARGUMENTS(call) \
  std::va_list arguments;             \
  va_start(arguments, format);        \
  const int result = (call);          \
  va_end(arguments);                  \
  return result

LANEWISE_INTERPOSE(int, vfprintf, FILE* file, const char* format, std::va_list arguments) {
  report_printed_strings(format, arguments, hook_caller());
  return real_vfprintf(file, format, arguments);
}

LANEWISE_INTERPOSE(int, vsprintf, char* text, const char* format, std::va_list arguments) {
  report_printed_strings(format, arguments, hook_caller());
  return printed_into(text, SIZE_MAX, real_vsprintf(text, format, arguments));
}

LANEWISE_INTERPOSE(int, vsnprintf, char* text, std::size_t capacity, const char* format,
                   std::va_list arguments) {
  report_printed_strings(format, arguments, hook_caller());
  return printed_into(text, capacity, real_vsnprintf(text, capacity, format, arguments));
}

LANEWISE_EXPORT("vprintf", int, hook_vprintf, const char* format, std::va_list arguments) {
  return hook_vfprintf(stdout, format, arguments);
}

LANEWISE_EXPORT("printf", int, hook_printf, const char* format, ...) {
  LANEWISE_WITH_ARGUMENTS(hook_vfprintf(stdout, format, arguments));
}

LANEWISE_EXPORT("fprintf", int, hook_fprintf, FILE* file, const char* format, ...) {
  LANEWISE_WITH_ARGUMENTS(hook_vfprintf(file, format, arguments));
}

LANEWISE_EXPORT("sprintf", int, hook_sprintf, char* text, const char* format, ...) {
  LANEWISE_WITH_ARGUMENTS(hook_vsprintf(text, format, arguments));
}

LANEWISE_EXPORT("snprintf", int, hook_snprintf, char* text, std::size_t capacity,
                const char* format, ...) {
  LANEWISE_WITH_ARGUMENTS(hook_vsnprintf(text, capacity, format, arguments));
}

// glibc's headers give scanf another symbol for each edition of C.
#define LANEWISE_SCANF_FAMILY(edition)                                                             \
  LANEWISE_INTERPOSE_SYMBOL("__" #edition "_vfscanf", nullptr, int, edition##_vfscanf, FILE* file, \
                            const char* format, std::va_list arguments) {                          \
    return scan(real_##edition##_vfscanf, file, format, arguments, hook_caller());                 \
  }                                                                                                \
  LANEWISE_INTERPOSE_SYMBOL("__" #edition "_vsscanf", nullptr, int, edition##_vsscanf,             \
                            const char* text, const char* format, std::va_list arguments) {        \
    return scan(real_##edition##_vsscanf, text, format, arguments, hook_caller());                 \
  }                                                                                                \
  LANEWISE_EXPORT("__" #edition "_scanf", int, edition##_scanf, const char* format, ...) {         \
    LANEWISE_WITH_ARGUMENTS(hook_##edition##_vfscanf(stdin, format, arguments));                   \
  }                                                                                                \
  LANEWISE_EXPORT("__" #edition "_fscanf", int, edition##_fscanf, FILE* file, const char* format,  \
                  ...) {                                                                           \
    LANEWISE_WITH_ARGUMENTS(hook_##edition##_vfscanf(file, format, arguments));                    \
  }                                                                                                \
  LANEWISE_EXPORT("__" #edition "_sscanf", int, edition##_sscanf, const char* text,                \
                  const char* format, ...) {                                                       \
    LANEWISE_WITH_ARGUMENTS(hook_##edition##_vsscanf(text, format, arguments));                    \
  }

LANEWISE_SCANF_FAMILY(isoc99)
LANEWISE_SCANF_FAMILY(isoc23)

// NOLINTEND(modernize-avoid-variadic-functions)

}  // namespace lanewise::sim::host
