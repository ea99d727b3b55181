#pragma once

#include <cfenv>

namespace lanewise::detail::on_cpu {

// While it lives, this thread and those that share its work round to nearest, keep subnormals and
// trap nothing, whatever the caller has chosen. Error-free transformations depend on that.
class default_float_environment {
 public:
  default_float_environment() {
    std::fegetenv(&callers_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~default_float_environment() { std::fesetenv(&callers_); }
  default_float_environment(const default_float_environment&) = delete;
  default_float_environment& operator=(const default_float_environment&) = delete;

 private:
  std::fenv_t callers_{};
};

}  // namespace lanewise::detail::on_cpu
