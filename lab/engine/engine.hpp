// Verifies a trial's variants, and times those that are right. docs/method.md gives the reasons.
#pragma once

#include "lab/engine/result.hpp"
#include "lab/engine/sampling.hpp"

#include <functional>
#include <map>
#include <memory>
#include <string>

namespace lanewise::lab {

class engine {
 public:
  using known_faults = std::map<std::string, fault>;  // by variant name
  using listener = std::function<void(const std::string& activity)>;

  // Uses the GPU if there is one.
  explicit engine(listener on_progress = [](const std::string&) {});

  [[nodiscard]] const machine& cpu() const { return *cpu_; }
  [[nodiscard]] const machine* gpu() const { return gpu_.get(); }
  [[nodiscard]] bool simulates() const { return gpu_ && gpu_->simulated(); }
  [[nodiscard]] bool has_real_gpu() const { return gpu_ && !gpu_->simulated(); }
  [[nodiscard]] const std::string& why_no_gpu() const { return why_no_gpu_; }

  // Runs the first variant, and copies what it leaves in each buffer to `results`, where that is
  // not empty. Nothing is expected of it but that it runs.
  std::optional<fault> observe(const trial& subject, std::span<const region> results);
  trial_result verify(const trial& subject, const known_faults& faults = {});
  // Variants with a known fault are rejected for it, though they may be right this time.
  trial_result measure(const trial& subject, const timing_options& options,
                       const known_faults& faults = {});
  // Verifies once, and gives a result for each way of timing.
  std::vector<trial_result> measure(const trial& subject, std::span<const timing_options> ways,
                                    const known_faults& faults);

 private:
  class bench;

  listener on_progress_;
  std::unique_ptr<machine> cpu_;
  std::unique_ptr<machine> gpu_;
  std::string why_no_gpu_;
};

}  // namespace lanewise::lab
