#include "studies/answers.hpp"

#include "lab/report/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

namespace lanewise::studies {
namespace {

const lab::trial_result& table_for(const contrast& wanted, const study& subject,
                                   std::span<const lab::trial_result> tables) {
  if (tables.size() == subject.experiments.size()) return tables[wanted.experiment];
  std::size_t table = 0;
  for (std::size_t i = 0; i < subject.experiments.size(); ++i) {
    for (const std::int64_t items : subject.experiments[i].sizes) {
      if (i == wanted.experiment && items == wanted.items) return tables[table];
      ++table;
    }
  }
  throw std::logic_error(fmt::format("{} has no table of {} items", subject.name, wanted.items));
}

const lab::row& row_named(const char* name, const lab::trial_result& table) {
  const auto found = std::ranges::find(table.rows, name, &lab::row::name);
  if (found != table.rows.end()) return *found;
  throw std::logic_error(fmt::format("{} has no variant named {}", table.title, name));
}

std::string from_times(const lab::speedup& gain) {
  if (gain.judged() == lab::verdict::same) return "makes no difference";
  if (gain.judged() == lab::verdict::inconclusive)
    return fmt::format("is too close to call (about {})", lab::relative_text(gain.estimate));
  return "is " + lab::relative_text(gain.estimate);
}

std::string from_counts(metric counted, const sim::counts& variant, const sim::counts& baseline) {
  const bool of_requests = counted == metric::global_requests;
  const auto member = of_requests ? &sim::counts::global_requests : &sim::counts::warp_instructions;
  const char* noun = of_requests ? "global memory requests" : "instructions";
  if (variant.*member == baseline.*member) return fmt::format("needs just as many {}", noun);
  if (variant.*member == 0 || baseline.*member == 0)
    return fmt::format("needs {} {}, against {}", variant.*member, noun, baseline.*member);
  const double saving =
      static_cast<double>(baseline.*member) / static_cast<double>(variant.*member);
  const double factor = std::max(saving, 1 / saving);
  if (factor < lab::least_real_speedup) return fmt::format("needs about as many {}", noun);
  return fmt::format("needs {} {} {}", lab::ratio_text(factor), saving > 1 ? "fewer" : "more",
                     noun);
}

std::string predicate_of(const contrast& wanted, const lab::trial_result& table) {
  const lab::row& variant = row_named(wanted.variant, table);
  const lab::row& baseline = row_named(wanted.baseline, table);
  if (variant.timed() && baseline.timed()) return from_times(variant.over(baseline));
  if (variant.counted && baseline.counted)
    return from_counts(wanted.counted, *variant.counted, *baseline.counted);
  if (variant.rejection || baseline.rejection)
    return fmt::format("was not measured, as \"{}\" was rejected",
                       (variant.rejection ? variant : baseline).name);
  return "was not measured, as one of the two or both were left out";
}

}  // namespace

std::vector<std::string> answer_from(const study& subject,
                                     std::span<const lab::trial_result> tables) {
  std::vector<std::string> sentences;
  for (const contrast& one : subject.contrasts) {
    const lab::trial_result& table = table_for(one, subject, tables);
    const std::string items = lab::grouped(table.simulated_items.value_or(table.items));
    const std::string sentence = fmt::format(
        "{} {}.", fmt::format(fmt::runtime(one.subject), items), predicate_of(one, table));
    // With --size, contrasts that differ only in their size say the same.
    if (sentences.empty() || sentences.back() != sentence) sentences.push_back(sentence);
  }
  return sentences;
}

}  // namespace lanewise::studies
