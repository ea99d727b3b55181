#pragma once

#include "lab/sizes/sweep.hpp"

#include <nlohmann/json_fwd.hpp>

namespace lanewise::lab {

// As in "n = 33 passes", with no newline.
std::string tried_text(const std::string& name, const tried_size& one);
// The values by outcome, and the smallest that fails.
std::string sweep_text(const sweep& done);
// A report's `vary` field. docs/sizes.md lists the fields, which stay once released.
nlohmann::ordered_json sweep_json(const sweep& done);

}  // namespace lanewise::lab
