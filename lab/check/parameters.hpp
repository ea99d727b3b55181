// Gives kernels' parameters their own names back. In the host's debugging information, nvcc calls
// them __cuda_0 and so on, unless the kernel is a template.
#pragma once

#include "lab/program/staged_paths.hpp"
#include "sim/events/events.hpp"

namespace lanewise::lab {

class kernel_parameters {
 public:
  // It learns from each kernel's first launch, so it must see every event.
  void rename_in(sim::event::any& event, const staged_paths& paths);

 private:
  void learn(const sim::event::kernel_first_launched& kernel, const staged_paths& paths);
  void rename_in(sim::event::launch& launch) const;
  void rename(const std::string& kernel, std::string& name) const;

  std::map<std::string, std::vector<std::string>> names_by_kernel_;
};

}  // namespace lanewise::lab
