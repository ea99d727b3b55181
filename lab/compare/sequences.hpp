// Reads the uses of a variant, which may be a sequence of kernels, from the order of the launches.
// A kernel is known here by the index of its first launch in its run.
#pragma once

#include "lab/compare/plan.hpp"

#include <set>

namespace lanewise::lab {

struct ordered_launch {
  std::optional<std::size_t> launch;  // none for a break, where repeats were not logged
  capture::order_entry::kind is;
};

// What all the runs of one comparison launched.
struct recording {
  std::vector<captured_launch> launches;
  std::vector<ordered_launch> order;
};

recording recording_in(const std::filesystem::path& folder);

// Each recorded launch of a kernel by itself, with `lead` first.
std::vector<invocation> invocations_like(const recording& made, std::size_t lead);
// Each distinct pass through these kernels. One kernel may follow itself, as in a reduction.
std::vector<invocation> passes_through(const recording& made, const std::set<std::size_t>& kernels);

// Whether the later launch reads, by another parameter, just what the earlier left.
bool hands_on(const captured_launch& earlier, const captured_launch& later);

// As in "mean+normalise". A kernel with any number of passes comes twice: "reduce+reduce".
std::string name_of(const recording& made, const invocation& used);

}  // namespace lanewise::lab
