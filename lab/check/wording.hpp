// Phrases that the text, the page and the SARIF of a check share.
#pragma once

#include "lab/check/report.hpp"

#include <fmt/format.h>

namespace lanewise::lab {

inline constexpr std::size_t longest_kernel_name = 100;

inline std::string count_of(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", fmt::group_digits(count), noun, count == 1 ? "" : "s");
}

inline std::string file_and_line(const location& at) {
  return at.line == 0 ? "no line information" : fmt::format("{}:{}", at.file.string(), at.line);
}

inline std::string thread_text(const sim::thread_name& by) {
  return fmt::format("block ({}), thread ({})", fmt::join(by.block, ","),
                     fmt::join(by.thread, ","));
}

}  // namespace lanewise::lab
