// The memory that a format of printf or scanf reaches through its arguments.
#pragma once

#include <cstdarg>

namespace lanewise::sim::host {

// These leave `arguments` as it is. They stop at a conversion that they do not know, such as one
// with a numbered argument.

void report_printed_strings(const char* format, std::va_list arguments, const void* code);
// After scanf, which returned `assigned`.
void report_scanned_values(const char* format, std::va_list arguments, int assigned,
                           const void* code);

}  // namespace lanewise::sim::host
