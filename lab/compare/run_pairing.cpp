#include "lab/compare/run_pairing.hpp"

#include "lab/compare/relations.hpp"

#include <fmt/format.h>

namespace lanewise::lab {
namespace {

std::vector<std::string> results_of(const captured_launch& launch) {
  std::vector<std::string> contents;
  for (const reach& one : launch.reaches) {
    if (one.use.writes) contents.push_back(launch.buffer_of(one).left);
  }
  return contents;
}

bool launched_alike(const captured_launch& first, const captured_launch& second) {
  return first.record.grid == second.record.grid && first.record.block == second.record.block &&
         same_parameters(first, second) && differing_values(first, second).empty();
}

// The kernels that every run launches are common. Each run's others make up its variant.
class run_matcher {
 public:
  run_matcher(const recording& made, std::span<const std::string> labels, bool are_versions)
      : made_(made), launches_(made.launches), labels_(labels), are_versions_(are_versions) {
    for (std::size_t i = 0; i < launches_.size(); ++i) {
      if (launches_[i].kernel == i) kernels_[launches_[i].record.run].insert(i);
    }
  }

  run_pairing match() {
    for (std::size_t run = 0; run < labels_.size(); ++run) {
      if (!kernels_.contains(run))
        found_.not_judged.push_back(fmt::format("{} launched no kernel", labels_[run]));
    }
    if (kernels_.size() < 2) return std::move(found_);
    find_common();
    const auto serves = [this](const auto& twins) { return serves_a_variant(twins); };
    for (auto next = std::ranges::find_if(common_, serves); next != common_.end();
         next = std::ranges::find_if(common_, serves))
      common_.erase(next);
    const bool any_variant = pair_the_rest();
    for (const std::vector<std::size_t>& twins : common_) {
      if (!has_outputs(launches_[twins.front()]) &&
          launches_[twins.front()].not_replayed_because.empty())
        found_.set_up.emplace_back(twins.front(), "it writes nothing");
      else if (are_versions_ || !any_variant)
        pair_twins(twins);
      else if (!in_a_variant_.contains(twins.front()))
        found_.set_up.emplace_back(twins.front(), "every run launches it alike");
    }
    return std::move(found_);
  }

 private:
  void find_common() {
    std::set<std::size_t> taken;  // overloads have one name, and go together in order
    for (const std::size_t kernel : kernels_.begin()->second) {
      std::vector<std::size_t> twins;
      for (const auto& [run, kernels] : kernels_) {
        const auto twin = std::ranges::find_if(kernels, [&](std::size_t other) {
          return !taken.contains(other) && launches_[other].name == launches_[kernel].name &&
                 (are_versions_ || launched_alike(launches_[kernel], launches_[other]));
        });
        if (twin != kernels.end()) twins.push_back(*twin);
      }
      if (twins.size() < kernels_.size()) continue;
      taken.insert(twins.begin(), twins.end());
      common_.push_back(std::move(twins));
    }
  }

  [[nodiscard]] std::set<std::size_t> own_kernels(std::size_t run) const {
    std::set<std::size_t> own = kernels_.at(run);
    for (const std::vector<std::size_t>& twins : common_) {
      for (const std::size_t kernel : twins) own.erase(kernel);
    }
    return own;
  }

  // A common kernel is part of each variant if it finishes one, or prepares them differently.
  [[nodiscard]] bool serves_a_variant(const std::vector<std::size_t>& twins) const {
    const bool results_differ = std::ranges::any_of(twins, [&](std::size_t kernel) {
      return results_of(launches_[kernel]) != results_of(launches_[twins.front()]);
    });
    for (const std::size_t kernel : twins) {
      for (const std::size_t own : own_kernels(launches_[kernel].record.run)) {
        if (own < kernel ? reads_output_of(launches_[own], launches_[kernel])
                         : results_differ && reads_output_of(launches_[kernel], launches_[own]))
          return true;
      }
    }
    return false;
  }

  // Returns whether any run has kernels of its own.
  bool pair_the_rest() {
    std::map<std::size_t, std::set<std::size_t>> own;
    for (const auto& [run, kernels] : kernels_) {
      if (std::set<std::size_t> rest = own_kernels(run); !rest.empty()) own[run] = std::move(rest);
    }
    if (own.empty()) return false;
    if (are_versions_ && own.size() == 1) {
      const auto& [run, kernels] = *own.begin();
      for (const std::size_t kernel : kernels)
        found_.not_judged.push_back(
            fmt::format("only {} launches {}", labels_[run], launches_[kernel].name));
      return true;
    }
    planned_group group{{}, arguments_from::each_variant};
    for (const auto& [run, all] : kernels_) {
      const std::set<std::size_t>& kernels = own.contains(run) ? own[run] : all;
      in_a_variant_.insert(kernels.begin(), kernels.end());
      group.variants.push_back({passes_through(made_, kernels),
                                fmt::format("{} launches the one where {} launches the other",
                                            labels_[run], labels_[kernels_.begin()->first])});
    }
    found_.groups.push_back(std::move(group));
    return true;
  }

  void pair_twins(const std::vector<std::size_t>& twins) {
    planned_group group{{}, arguments_from::each_variant};
    for (const std::size_t kernel : twins)
      group.variants.push_back({invocations_like(made_, kernel), "they have the same name"});
    found_.groups.push_back(std::move(group));
  }

  const recording& made_;
  const std::vector<captured_launch>& launches_;
  std::span<const std::string> labels_;
  bool are_versions_;
  std::map<std::size_t, std::set<std::size_t>> kernels_;  // by run, of those that have any
  std::vector<std::vector<std::size_t>> common_;          // each has a kernel of every run
  std::set<std::size_t> in_a_variant_;
  run_pairing found_;
};

}  // namespace

run_pairing pair_across_runs(const recording& made, std::span<const std::string> labels,
                             bool are_versions) {
  return run_matcher(made, labels, are_versions).match();
}

}  // namespace lanewise::lab
