#include "lab/engine/engine.hpp"

#include "lab/engine/placement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

namespace lanewise::lab {
namespace {

// An unwritten item cannot look right under both. The first is a NaN in every float type.
constexpr std::array poisons{std::byte{0xff}, std::byte{0x5a}};

// Streams the trial's compulsory bytes and does nothing else.
contender ceiling_on(machine& host, const traffic& compulsory, row& record) {
  const std::int64_t passes =
      std::max<std::int64_t>(compulsory.bytes - 1, 0) / compulsory.most_ceiling_bytes + 1;
  const auto bytes = static_cast<std::size_t>(compulsory.bytes / passes);
  const std::size_t half = padded((bytes + 1) / 2);
  const memory block = host.allocate(2 * half, false);
  const region all(block.get(), 2 * half);
  host.fill(all, poisons.back());
  const work task = [=, &host, held = block, pattern = compulsory.pattern] {
    for (std::int64_t pass = 0; pass < passes; ++pass) {
      pattern == traffic::like::copy ? host.copy(all.last(half), all.data())
                                     : host.read(all.first(padded(bytes)));
    }
  };
  host.run(task);  // loads its module, which cannot happen behind the gate
  return {.record = &record,
          .host = &host,
          .task = task,
          .restore = [] {},
          .pull_into_cache = [&host, all] { host.read(all); },
          .needs_verdict = false};
}

contender empty_launch_on(machine& host, row& record) {
  const work task = [&host] { host.launch_nothing(); };
  host.run(task);
  return {&record, &host, task, [] {}, [] {}, false};
}

}  // namespace

// One trial, set up on the machines that its variants need.
class engine::bench {
 public:
  bench(engine& owner, const trial& subject) : owner_(owner), subject_(subject) {}

  trial_result verify(const known_faults& faults) {
    trial_result result{subject_.title, subject_.items, subject_.compulsory.bytes};
    for (const variant& one : subject_.variants) {
      row& record = result.rows.emplace_back(row{one.name, one.runs_on});
      // First, because the fault may be the very reason why nothing can run.
      if (const auto known = faults.find(one.name); known != faults.end()) {
        record.rejection = known->second;
        continue;
      }
      record.left_out_because = why_left_out(one);
      if (record.left_out_because.empty()) verify(one, record);
    }
    return result;
  }

  std::optional<fault> observe(std::span<const region> results) {
    const variant& first = subject_.variants.front();
    report("running " + first.name);
    placement& buffers = buffers_for(first);
    buffers.reset(poisons.front());
    row record{first.name, first.runs_on};
    const bool ran = run_once(first, buffers, record);
    for (std::size_t i = 0; ran && i < results.size(); ++i) {
      if (!results[i].empty()) buffers.fetch(i, results[i]);
    }
    return record.rejection;
  }

  void time(trial_result& result, const timing_options& options) {
    if (subject_.captured && !result.rows.front().verified()) return;
    std::vector<contender> contenders;
    for (std::size_t i = 0; i < result.rows.size(); ++i) {
      row& record = result.rows[i];
      if (record.verified() && !record.counted)
        contenders.push_back(enter(subject_.variants[i], record));
    }
    result.ceilings.reserve(placements_.size());  // contenders point into it
    for (auto& [runs_on, buffers] : placements_) {
      if (!buffers.host().usable() || buffers.host().simulated()) continue;
      buffers.reset(poisons.front());  // a rejected variant may have damaged the inputs
      const bool copies = subject_.compulsory.pattern == traffic::like::copy;
      row& record = result.ceilings.emplace_back(row{copies ? "copy" : "read", runs_on});
      contenders.push_back(ceiling_on(buffers.host(), subject_.compulsory, record));
      if (subject_.captured)
        contenders.push_back(empty_launch_on(
            buffers.host(), result.empty_launch.emplace(row{"empty launch", runs_on})));
    }
    sample(contenders, options, [this](int round) { report(fmt::format("round {}", round)); });
    std::erase_if(result.ceilings, [](const row& ceiling) { return !ceiling.timed(); });
    for (row& record : result.rows) {
      if (record.verified() && !record.timed() && !record.counted)
        record.left_out_because = gpu_lost;
    }
  }

 private:
  static constexpr const char* gpu_lost = "an earlier fault left the GPU unusable";

  [[nodiscard]] std::string why_left_out(const variant& one) const {
    if (one.runs_on == processor::gpu && !owner_.gpu_) return "no GPU";
    if (one.runs_on == processor::gpu && !owner_.gpu_->usable()) return gpu_lost;
    return one.left_out_because;
  }

  placement& buffers_for(const variant& one) {
    machine& host = one.runs_on == processor::gpu ? *owner_.gpu_ : *owner_.cpu_;
    return placements_.try_emplace(one.runs_on, host, subject_).first->second;
  }

  // Returns whether it ran to its end. A finding of the simulator's may still reject it.
  bool run_once(const variant& one, placement& buffers, row& record) const {
    machine& host = buffers.host();
    const bool ran = survives(record, [&] { host.run([&] { one.run(buffers.pointers()); }); });
    const sim::activity seen = host.take_activity();
    if (host.simulated()) record.counted = seen.counted;
    const bool judged_by_output = ran && subject_.captured;
    if (seen.finding != nullptr && !judged_by_output)
      record.rejection = {fault::kind::found_by_simulator, seen.finding};
    return ran;
  }

  void verify(const variant& one, row& record) {
    report("verifying " + one.name);
    placement& buffers = buffers_for(one);
    std::set<std::size_t> digests;
    for (const std::byte poison : poisons) {
      buffers.reset(poison);
      if (!run_once(one, buffers, record)) break;
      if (!record.rejection) record.rejection = buffers.inspect();
      if (subject_.captured) digests.insert(buffers.digest());
      if (record.rejection && !subject_.captured) break;
    }
    record.changes_between_runs = digests.size() > 1;
    if (record.rejection) record.counted.reset();
  }

  contender enter(const variant& one, row& record) {
    placement& buffers = buffers_for(one);
    arguments given = buffers.pointers();
    given.timed = true;
    return {.record = &record,
            .host = &buffers.host(),
            .task = [&one, given] { one.run(given); },
            .restore = [&] { buffers.restore(); },
            .pull_into_cache = [&] { buffers.pull_into_cache(); },
            .needs_verdict = true};
  }

  void report(const std::string& activity) const {
    owner_.on_progress_(subject_.captured ? activity
                                          : fmt::format("{}, {} items: {}", subject_.title,
                                                        subject_.items, activity));
  }

  engine& owner_;
  const trial& subject_;
  std::map<processor, placement, std::greater<>> placements_;  // the GPU first
};

engine::engine(listener on_progress)
    : on_progress_(std::move(on_progress)), cpu_(make_cpu_machine()) {
  try {
    gpu_ = make_gpu_machine();
  } catch (const no_gpu& absent) {
    why_no_gpu_ = absent.what();
  }
}

std::optional<fault> engine::observe(const trial& subject, std::span<const region> results) {
  return bench(*this, subject).observe(results);
}

trial_result engine::verify(const trial& subject, const known_faults& faults) {
  return bench(*this, subject).verify(faults);
}

trial_result engine::measure(const trial& subject, const timing_options& options,
                             const known_faults& faults) {
  return measure(subject, std::span(&options, 1), faults).front();
}

std::vector<trial_result> engine::measure(const trial& subject,
                                          std::span<const timing_options> ways,
                                          const known_faults& faults) {
  bench set_up(*this, subject);
  std::vector<trial_result> results(ways.size(), set_up.verify(faults));
  for (std::size_t i = 0; i < ways.size(); ++i) set_up.time(results[i], ways[i]);
  return results;
}

}  // namespace lanewise::lab
