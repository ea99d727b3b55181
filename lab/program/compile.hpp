// Builds a user's sources with nvcc, once: the result is kept until a source or a header changes.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace lanewise::lab {

enum class build_for : std::uint8_t {
  checking,   // unoptimised, for the simulator
  counting,   // optimised, for the simulator
  reading,    // optimised PTX, and no program
  comparing,  // optimised throughout, with machine code
};

struct build_request {
  std::vector<std::filesystem::path> sources;
  std::vector<std::filesystem::path> include_folders;
  std::vector<std::string> macros;  // NAME or NAME=VALUE
  build_for purpose = build_for::checking;
  unsigned gpu_architecture = 0;  // for `comparing`, as in 90; 0 for the simulator
};

struct diagnostic {
  std::filesystem::path file;
  std::uint64_t line;
  std::string message;
  bool certain;
};

// nvcc passes its arguments through a shell, so it sees only copies and links with plain names.
class staged_paths {
 public:
  staged_paths() = default;
  staged_paths(std::filesystem::path folder, const build_request& request);

  // The user's own path for one that the compiler saw.
  [[nodiscard]] std::filesystem::path original(const std::filesystem::path& seen) const;

  std::filesystem::path folder;
  std::vector<std::pair<std::string, std::filesystem::path>> copies;  // staged name, original
  std::vector<std::pair<std::string, std::filesystem::path>>
      links;  // each source's folder, then each -I
};

struct built_program {
  std::filesystem::path executable;
  staged_paths paths = {};
  build_request request = {};
  std::vector<std::filesystem::path> ptx_files = {};  // for `reading`
  std::vector<diagnostic> unset_variables = {};       // the host compiler's warnings
  std::string messages = {};                          // all that the compilers printed
};

// Throws cannot_judge with the first error and its line. Calls `on_start` unless the build is
// reused.
built_program compile(const build_request& request, const std::function<void()>& on_start);

}  // namespace lanewise::lab
