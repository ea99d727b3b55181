#include "cli/build_options.hpp"

#include "lab/program/nvcc_flags.hpp"

namespace lanewise::cli {

build_options::build_options(CLI::App& command) {
  const auto add_list = [&](const char* flag, std::vector<std::string>& list, const char* unit,
                            const char* meaning) {
    command.add_option(flag, list, meaning)->type_name(unit)->allow_extra_args(false);
  };
  add_list("-I", include_folders_, "FOLDER", "Look for headers in this folder");
  add_list("-D", macros_, "NAME[=VALUE]", "Define a macro");
  add_list("-l", libraries_, "NAME", "Link this library");
  add_list("-L", library_folders_, "FOLDER", "Look for libraries in this folder");
  command
      .add_option("--std", standard_, "Or -std: the C++ standard (default: c++20, or else c++17)")
      ->type_name("c++NN");
  add_list("--nvcc", nvcc_flags_, "FLAG", "Give nvcc this flag too");
}

bool build_options::any_given() const {
  return !include_folders_.empty() || !macros_.empty() || !libraries_.empty() ||
         !library_folders_.empty() || !nvcc_flags_.empty() || !standard_.empty();
}

lab::build_request build_options::request() const {
  lab::build_request made{.sources = {},
                          .include_folders = {include_folders_.begin(), include_folders_.end()},
                          .macros = macros_,
                          .standard = standard_,
                          .libraries = libraries_,
                          .library_folders = {library_folders_.begin(), library_folders_.end()}};
  lab::add_nvcc_flags(nvcc_flags_, made);
  return made;
}

}  // namespace lanewise::cli
