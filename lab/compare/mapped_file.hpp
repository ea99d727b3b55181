// Snapshots stay in files, so the kernel can drop their pages when memory is short.
#pragma once

#include "lab/engine/machine.hpp"
#include "lab/engine/trial.hpp"

#include <filesystem>

namespace lanewise::lab {

contents mapped_contents(const std::filesystem::path& file);

struct writable_contents {
  region bytes;
  contents view;
};

// Zeros, in a nameless file in the folder.
writable_contents fresh_contents(const std::filesystem::path& folder, std::size_t bytes);

}  // namespace lanewise::lab
