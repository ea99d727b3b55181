#pragma once

#include "sim/architecture.hpp"

#include <filesystem>
#include <string>
#include <vector>

namespace lanewise::lab {

enum class build_for : std::uint8_t {
  checking,   // unoptimised, for the simulator
  counting,   // optimised, for the simulator
  reading,    // optimised PTX, and no program
  measuring,  // what ptxas says of optimised machine code, and no program
  comparing,  // optimised throughout, with machine code
};

struct build_request {
  std::vector<std::filesystem::path> sources;
  std::vector<std::filesystem::path> include_folders;
  std::vector<std::string> macros;  // NAME or NAME=VALUE
  build_for purpose = build_for::checking;
  unsigned gpu_architecture = 0;  // for `comparing`, as in 90; 0 for the simulator
  unsigned simulated_architecture = sim::default_architecture;

  [[nodiscard]] unsigned architecture() const {
    return gpu_architecture != 0 ? gpu_architecture : simulated_architecture;
  }
  [[nodiscard]] bool makes_program() const {
    return purpose != build_for::reading && purpose != build_for::measuring;
  }
  // Such a program needs the host hooks' library.
  [[nodiscard]] bool instruments_host() const {
    return !sources.empty() && (purpose == build_for::checking || purpose == build_for::counting);
  }
};

}  // namespace lanewise::lab
