#pragma once

#include "tests/support/indices.hpp"

namespace lanewise::test {

enum class update : std::uint8_t { assign, add, min, max };

// One update at a time, except that MPFR adds floats. `values` may be one item.
any_vector reference_scatter(update rule, any_vector table, const axis_case& shape,
                             const any_vector& indices, index_mode mode, const any_vector& values);

}  // namespace lanewise::test
