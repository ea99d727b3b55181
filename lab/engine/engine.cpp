#include "lab/engine/engine.hpp"

#include "lab/engine/placement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace lanewise::lab {
namespace {

// An unwritten item cannot look right under both. The first is a NaN in every float type.
constexpr std::array poisons{std::byte{0xff}, std::byte{0x5a}};

// Streams the trial's compulsory bytes and does nothing else.
contender ceiling_on(machine& host, const traffic& compulsory, row& record) {
  const auto bytes = static_cast<std::size_t>(compulsory.bytes);
  const std::size_t half = padded((bytes + 1) / 2);
  const memory block = host.allocate(2 * half, false);
  const region all(block.get(), 2 * half);
  host.fill(all, poisons.back());
  const work copy = [&host, block, all, half] { host.copy(all.last(half), all.data()); };
  const work read = [&host, block, all, bytes] { host.read(all.first(padded(bytes))); };
  const work& task = compulsory.pattern == traffic::like::copy ? copy : read;
  host.run(task);  // loads its module, which cannot happen behind the gate
  return {.record = &record,
          .host = &host,
          .task = task,
          .restore = [] {},
          .pull_into_cache = [&host, all] { host.read(all); },
          .needs_verdict = false};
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

  void time(trial_result& result, const timing_options& options) {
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

  void verify(const variant& one, row& record) {
    report("verifying " + one.name);
    placement& buffers = buffers_for(one);
    for (const std::byte poison : poisons) {
      buffers.reset(poison);
      const work task = [&] { one.run(buffers.pointers()); };
      if (survives(record, [&] { buffers.host().run(task); })) record.rejection = buffers.inspect();
      const sim::activity seen = buffers.host().take_activity();
      if (seen.finding != nullptr)
        record.rejection = {fault::kind::found_by_simulator, seen.finding};
      if (record.rejection) return;
      if (buffers.host().simulated() && poison == poisons.back()) record.counted = seen.counted;
    }
  }

  contender enter(const variant& one, row& record) {
    placement& buffers = buffers_for(one);
    return {.record = &record,
            .host = &buffers.host(),
            .task = [&] { one.run(buffers.pointers()); },
            .restore = [&] { buffers.restore(); },
            .pull_into_cache = [&] { buffers.pull_into_cache(); },
            .needs_verdict = true};
  }

  void report(const std::string& activity) const {
    owner_.on_progress_(fmt::format("{}, {} items: {}", subject_.title, subject_.items, activity));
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

trial_result engine::verify(const trial& subject) { return bench(*this, subject).verify({}); }

trial_result engine::measure(const trial& subject, const timing_options& options,
                             const known_faults& faults) {
  bench set_up(*this, subject);
  trial_result result = set_up.verify(faults);
  set_up.time(result, options);
  return result;
}

}  // namespace lanewise::lab
