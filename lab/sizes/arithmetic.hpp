#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

namespace lanewise::lab {

using name_lookup = std::function<std::optional<std::int64_t>(std::string_view name)>;

// The value of an expression such as `(1u << 20) + 2 * PAD`. Nothing if it has anything but whole
// numbers, known names, brackets and + - * / % <<, or if it overflows.
std::optional<std::int64_t> evaluate(std::string_view expression, const name_lookup& value_of = {});

}  // namespace lanewise::lab
