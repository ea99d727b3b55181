// Replays a group of variants at each of their shapes, and adds the outcome to the report.
#pragma once

#include "lab/compare/compare.hpp"
#include "lab/compare/sequences.hpp"

namespace lanewise::lab {

struct recorded_run {
  std::string label;
  const built_program* program;
  compiled_kernels code;
  bool hung;  // in whichever launch is unfinished
};

class group_judge {
 public:
  group_judge(const run_context& context, const recording& made, std::span<const recorded_run> runs,
              bool are_versions, const compare_options& options, compare_report& report)
      : context_(context),
        made_(made),
        runs_(runs),
        are_versions_(are_versions),
        options_(options),
        report_(report) {}

  // If any doubtful variants differ from the baseline, it reports only that they are not paired,
  // and returns their places in the group. The rest are then for the caller to judge again.
  std::vector<std::size_t> judge(planned_group group);

 private:
  // Some variants of a group, each with one of its invocations.
  struct selection {
    std::vector<std::size_t> variants;
    std::vector<const invocation*> invocations;
  };

  void drop_the_unusable(planned_group& group);
  void require_alike_versions(const planned_group& group, const compared_group& made);
  [[nodiscard]] std::vector<std::string> names_for(const selection& chosen) const;
  [[nodiscard]] replay_request request_for(const planned_group& group,
                                           const selection& chosen) const;
  std::optional<replay_outcome> try_replay(const replay_request& request);
  std::vector<std::size_t> release_the_doubtful(const planned_group& group,
                                                const compared_group& made);
  [[nodiscard]] compared_kernel described(const invocation& used, const std::string& name) const;
  void add_remarks(const replay_request& request, compared_group& made);

  void judge_further_shapes(const planned_group& group, compared_group& made);
  void add_shapes(const selection& chosen, const replay_outcome& outcome, compared_group& made);
  void leave_out(const std::string& variant, const invocation& used, const std::string& why);

  const run_context& context_;
  const recording& made_;
  std::span<const recorded_run> runs_;
  bool are_versions_;  // the runs are of two versions of a program
  const compare_options& options_;
  compare_report& report_;
};

}  // namespace lanewise::lab
