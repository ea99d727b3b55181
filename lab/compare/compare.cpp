#include "lab/compare/compare.hpp"

#include "lab/compare/pairing.hpp"
#include "lab/compare/recording.hpp"
#include "lab/compare/relations.hpp"
#include "lab/engine/cuda_check.hpp"
#include "lab/program/build_cache.hpp"
#include "lab/program/idle_kernels.hpp"

#include <deque>

namespace lanewise::lab {
namespace {

constexpr std::size_t most_lone_kernels_timed = 8;

class comparer {
 public:
  comparer(const built_program& program, const compare_options& options,
           const engine::listener& on_progress, compare_report& report)
      : program_(program),
        options_(options),
        report_(report),
        context_{program, options.run, folder_.path(), on_progress, report.simulator} {}

  void run() {
    end_ = record(context_, options_.most_snapshot_bytes);
    report_.why_not_judged = end_.cut_short_because;
    if (end_.exit_code != 0) note("the program exited with code {}", end_.exit_code);
    if (!end_.gap.empty())
      options_.kernels.empty() ? could_not_judge(end_.gap) : note("{}", end_.gap);
    launches_ = launches_in(folder_.path());
    leave_out_the_unfinished();
    survey_kernels();
    take(options_.kernels.empty() ? pair_by_parameters(launches_)
                                  : pair_by_name(launches_, options_.kernels));
    for (; !pending_.empty(); pending_.pop_front()) judge(pending_.front());
    const bool any_pair = !report_.groups.empty();
    time_lone_kernels();
    if (!any_pair && report_.why_not_judged.empty()) report_.why_not_judged = why_no_pair();
  }

 private:
  template <class... Parts>
  void note(fmt::format_string<Parts...> text, Parts&&... parts) {
    report_.notes.push_back(fmt::format(text, std::forward<Parts>(parts)...));
  }

  // The first reason is the report's error, and any others are notes.
  void could_not_judge(const std::string& why) {
    if (report_.why_not_judged.empty())
      report_.why_not_judged = why;
    else
      report_.notes.push_back(why);
  }

  // Whatever stopped the program there would stop the replay too, and its whole group with it.
  void leave_out_the_unfinished() {
    for (captured_launch& one : launches_) {
      if (!one.record.finished && !end_.hung && one.not_replayed_because.empty())
        one.not_replayed_because = "the program ended while it ran";
    }
  }

  [[nodiscard]] std::string why_no_pair() const {
    if (launches_.empty())
      return "no kernel of the program's own was launched; does it need arguments, after --?";
    if (!options_.kernels.empty()) return "nothing was compared, since --kernels names one kernel";
    return "nothing was compared, since no two kernels make a sound pair; --kernels A,B pairs any "
           "that take the same parameters";
  }

  void survey_kernels() {
    std::set<std::string> compiled;
    std::set<std::string> launched;
    std::vector<std::string> mangled;
    for (const auto& [name, kernel] : code_) compiled.insert(sim::ptx::readable_name(name));
    for (const captured_launch& one : launches_) {
      launched.insert(one.name);
      mangled.push_back(one.record.kernel);
      if (one.not_replayed_because.empty() || !options_.kernels.empty()) continue;
      could_not_judge(fmt::format("{} cannot be replayed: {}", one.name, one.not_replayed_because));
    }
    std::ranges::move(notes_on_idle_kernels(compiled, launched), std::back_inserter(report_.notes));
    read_disassembly(disassemble(program_.executable, mangled), code_);
  }

  void take(const pairing& paired) {
    pending_.insert(pending_.end(), paired.groups.begin(), paired.groups.end());
    alone_.insert(alone_.end(), paired.alone.begin(), paired.alone.end());
    for (const member& one : paired.set_up) set_aside(one);
  }

  void set_aside(const member& one) {
    report_.set_up.push_back(launches_[one.launch].name);
    note("{} is taken for set-up: {}", report_.set_up.back(), one.why);
  }

  void time_lone_kernels() {
    std::ranges::sort(alone_);
    for (std::size_t timed = 0; const std::size_t index : alone_) {
      if (options_.kernels.empty()) {
        if (const std::string why = why_it_prepares(launches_, index); !why.empty()) {
          set_aside({index, why});
          continue;
        }
        note("{} has no variant: {}", launches_[index].name, why_alone(launches_, index));
      }
      if (timed++ < most_lone_kernels_timed) judge({{index}});
    }
  }

  [[nodiscard]] replay_request request_for(const kernel_group& members) const {
    replay_request request{{}, {}, options_.tolerance, options_.timing_seconds, {}};
    for (const member& one : members) {
      const captured_launch& launch = launches_[one.launch];
      const auto namesakes =
          std::ranges::count(request.launches, launch.name,
                             [this](std::size_t index) { return launches_[index].name; });
      const std::string name =
          namesakes == 0 ? launch.name : fmt::format("{} #{}", launch.name, namesakes + 1);
      request.launches.push_back(one.launch);
      request.names.push_back(name);
      if (!launch.record.refusal.empty())
        request.faults[name] = {fault::kind::failed_to_run,
                                "its launch was refused: " + launch.record.refusal};
      if (!launch.record.finished && end_.hung)
        request.faults[name] = {fault::kind::failed_to_run, "it did not finish"};
    }
    return request;
  }

  void judge(const kernel_group& members) {
    const replay_request request = request_for(members);
    const simulator_log found_before = report_.simulator;
    compared_group made;
    try {
      made.outcome = replay(context_, request);
      require_faithful(members, made);
    } catch (const interrupted&) {
      throw;
    } catch (const cannot_judge& failure) {
      const std::string why = fmt::format("{} could not be replayed: {}",
                                          fmt::join(request.names, ", "), failure.what());
      members.size() > 1 ? could_not_judge(why) : note("{}", why);
      return;
    }
    if (release_the_doubtful(members, made)) {
      report_.simulator = found_before;  // a kernel is not at fault for a stranger's arguments
      return;
    }
    if (const captured_launch& baseline = launches_[members.front().launch];
        members.size() > 1 && !has_outputs(baseline) && report_.why_not_judged.empty()) {
      report_.why_not_judged =
          fmt::format("the first launch of {} has no output to compare", baseline.name);
    }
    for (std::size_t i = 0; i < members.size(); ++i) {
      const captured_launch& launch = launches_[members[i].launch];
      made.kernels.push_back({request.names[i], members[i].why, launch.record,
                              program_.paths.original(launch.source_file), launch.source_line,
                              code_[launch.record.kernel]});
      add_remarks(launches_[members.front().launch], launch, made.cold(i), made.outcome.notes);
    }
    report_.groups.push_back(std::move(made));
  }

  // A baseline that ran in the program and crashes here has met something that was not captured.
  void require_faithful(const kernel_group& members, const compared_group& made) const {
    const capture::launch_record& baseline = launches_[members.front().launch].record;
    const bool ran = baseline.refusal.empty() && !baseline.buffers.empty() &&
                     !baseline.buffers.back().left.empty();
    if (ran && made.outcome.gpu_lost)
      throw cannot_judge(
          "the first ran in the program, but not from its snapshot; it may use memory out of "
          "bounds, or pointers that its types do not show");
  }

  // Returns whether there were any. The rest are then judged again without them.
  bool release_the_doubtful(const kernel_group& members, const compared_group& made) {
    kernel_group kept;
    std::vector<std::size_t> released;
    for (std::size_t i = 0; i < members.size(); ++i) {
      const row* differing = made.at_fault(i);
      if (members[i].doubt.empty() || differing == nullptr) {
        kept.push_back(members[i]);
        continue;
      }
      released.push_back(members[i].launch);
      note("{} is not paired with {}: {}, and on the same data their outputs differ",
           made.cold(i).name, made.cold(0).name, members[i].doubt);
    }
    if (released.empty()) return false;
    take(kept.size() > 1 ? pairing{{kept}, {}, {}} : pairing{{}, {}, {kept.front().launch}});
    take(pair_again(launches_, released));
    return true;
  }

  static void add_remarks(const captured_launch& baseline, const captured_launch& launch,
                          const row& judged, std::vector<std::string>& notes) {
    if (judged.changes_between_runs) {
      notes.push_back(fmt::format("the output of {} changes from run to run{}", judged.name,
                                  judged.rejection ? "" : ", within the tolerance"));
    }
    if (const auto names = differing_inputs(baseline, launch); !names.empty() && judged.rejection) {
      notes.push_back(fmt::format("in the program, {} met other contents in `{}` than {} did",
                                  judged.name, fmt::join(names, "`, `"), baseline.name));
    }
    if (const auto names = differing_values(baseline, launch); !names.empty()) {
      notes.push_back(
          fmt::format("in the program, {} was given another `{}`; here it had that of {}",
                      judged.name, fmt::join(names, "`, `"), baseline.name));
    }
    const auto is_host_visible = [&](const reach& one) {
      return launch.buffer_of(one).host_visible;
    };
    if (&launch == &baseline && judged.timed() &&
        std::ranges::any_of(launch.reaches, is_host_visible))
      notes.emplace_back("the program's managed or pinned buffers were replayed in device memory");
  }

  const built_program& program_;
  const compare_options& options_;
  compare_report& report_;
  scratch_folder folder_;
  const run_context context_;
  compiled_kernels code_ = kernels_in_messages(program_.messages);
  recording_end end_;
  std::vector<captured_launch> launches_;
  std::deque<kernel_group> pending_;
  std::vector<std::size_t> alone_;
};

}  // namespace

gpu_identity identify_gpu() {
  if (!gpu::available()) return {};
  cudaDeviceProp device{};
  check(cudaGetDeviceProperties(&device, 0));
  return {device.name, static_cast<unsigned>(10 * device.major + device.minor)};
}

void compare(const built_program& program, const compare_options& options,
             const engine::listener& on_progress, compare_report& report) {
  comparer(program, options, on_progress, report).run();
}

}  // namespace lanewise::lab
