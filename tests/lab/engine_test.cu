#include "lab/engine/cuda_check.hpp"
#include "lab/engine/engine.hpp"
#include "lab/engine/seeded.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace lanewise::lab {
namespace {

using testing::HasSubstr;

constexpr int count = 100;
constexpr timing_options brief{.least_rounds = 12, .most_rounds = 12};

enum class flaw : std::uint8_t {
  none,
  slightly_off,
  wrong_value,
  nan,
  skips_last,
  writes_past_end,
  writes_before_start,
  copies_past_end,
  changes_input,
};

// Should set out[i] = 2 * in[i].
__host__ __device__ void double_items(flaw planted, float* in, float* out) {
  const int items = planted == flaw::skips_last ? count - 1 : count;
  for (int i = 0; i < items; ++i) out[i] = 2 * in[i];
  if (planted == flaw::slightly_off) out[7] += 0.005F;
  if (planted == flaw::wrong_value) out[7] += 0.02F;
  if (planted == flaw::nan) out[7] = NAN;
  if (planted == flaw::writes_past_end) out[count] = 0;
  if (planted == flaw::writes_before_start) out[-1] = 0;
  if (planted == flaw::copies_past_end) out[count] = in[count];
  if (planted == flaw::changes_input) in[3] += 0.001F;
}

__global__ void double_kernel(flaw planted, float* in, float* out) {
  double_items(planted, in, out);
}

class Engine : public testing::TestWithParam<processor> {
 protected:
  void SetUp() override {
    if (GetParam() == processor::gpu && judge_.gpu() == nullptr) GTEST_SKIP() << "no GPU";
  }

  void add(const std::string& name, flaw planted) {
    subject_.variants.push_back({name, GetParam(), [=, in = in_, out = out_](const arguments& at) {
                                   auto* source = const_cast<float*>(at[in]);
                                   if (GetParam() == processor::cpu)
                                     return double_items(planted, source, at[out]);
                                   double_kernel<<<1, 1, 0, at.stream>>>(planted, source, at[out]);
                                 }});
  }

  // The flawed variant gets no time, and does no harm to a sound one after it.
  void expect_rejected(fault::kind what, const std::string& words) {
    add("sound", flaw::none);
    const trial_result result = judge_.measure(subject_, brief);
    const fault found = result.rows[0].rejection.value_or(fault{what, "it was not rejected"});
    EXPECT_EQ(found.what, what);
    EXPECT_THAT(found.message, HasSubstr(words));
    EXPECT_FALSE(result.rows[0].timed());
    EXPECT_TRUE(result.rows[1].timed());
    EXPECT_EQ(result.baseline(), &result.rows[1]);
  }

  void expect_rejected(flaw planted, fault::kind what, const std::string& words) {
    add("flawed", planted);
    expect_rejected(what, words);
  }

  engine judge_;
  trial subject_{.title = "doubling", .items = count, .compulsory = {traffic::like::copy, 800}};
  handle<const float> in_ = subject_.input("in", tabulate<float>(count, std::identity{}),
                                           {.tolerance = 1, .offset_items = 1});
  handle<float> out_ = subject_.output(
      "out", tabulate<float>(count, [](std::int64_t i) { return 2 * i; }), {.tolerance = 0.01});
};

TEST_P(Engine, TimesWhatIsWithinTolerance) {
  add("exact", flaw::none);
  add("close", flaw::slightly_off);
  for (const bool warm : {false, true}) {
    timing_options options = brief;
    options.warm_cache = warm;
    const trial_result result = judge_.measure(subject_, options);
    for (const row& one : result.rows) EXPECT_EQ(one.times_us.size(), 12U) << one.name;
    EXPECT_GT(result.share_of_ceiling(result.rows[0]).value_or(0), 0);
  }
}

TEST_P(Engine, RejectsAWrongValue) {
  expect_rejected(flaw::wrong_value, fault::kind::wrong_value, "out[7] is 14.02; expected 14");
}

TEST_P(Engine, RejectsNaN) {
  expect_rejected(flaw::nan, fault::kind::not_a_number, "out[7] is nan");
}

TEST_P(Engine, RejectsUnwrittenOutput) {
  expect_rejected(flaw::skips_last, fault::kind::unwritten, "out[99] was never written");
}

TEST_P(Engine, RejectsUnwrittenOutputThatLooksRightUnderOnePoison) {
  subject_.output("minus_one", std::vector{-1});
  add("forgetful", flaw::none);
  const trial_result result = judge_.verify(subject_);
  EXPECT_THAT(result.rows[0].rejection.value_or(fault{}).message,
              HasSubstr("minus_one[0] was never written"));
}

TEST_P(Engine, RejectsAWritePastTheEnd) {
  expect_rejected(flaw::writes_past_end, fault::kind::stray_write,
                  "byte 400 of out, which holds 400");
}

TEST_P(Engine, RejectsAWriteBeforeTheStart) {
  expect_rejected(flaw::writes_before_start, fault::kind::stray_write, "byte -4 of out");
}

TEST_P(Engine, RejectsACopyThatOvershootsBothBuffers) {
  expect_rejected(flaw::copies_past_end, fault::kind::stray_write, "byte 400 of out");
}

TEST_P(Engine, RejectsAChangedInputHoweverSlight) {
  expect_rejected(flaw::changes_input, fault::kind::changed_input,
                  "the input in[3] changed from 3");
}

TEST_P(Engine, JudgesAlikeWhereItKeepsTheExpectedContents) {
  subject_.keeps_expected = true;
  add("changes the input", flaw::changes_input);
  add("right", flaw::none);
  add("wrong", flaw::wrong_value);
  add("close", flaw::slightly_off);
  add("short", flaw::skips_last);
  std::vector<bool> verified;
  for (const row& one : judge_.verify(subject_).rows) verified.push_back(one.verified());
  EXPECT_THAT(verified, testing::ElementsAre(false, true, false, true, false));
}

TEST_P(Engine, RejectsAFailedLaunch) {
  subject_.variants.push_back({"refused", GetParam(), [](const arguments& at) {
                                 if (GetParam() == processor::cpu)
                                   throw std::runtime_error("invalid call");
                                 double_kernel<<<1, 2048, 0, at.stream>>>(flaw::none, nullptr,
                                                                          nullptr);
                               }});
  expect_rejected(fault::kind::failed_to_run, "failed: invalid");
}

TEST_P(Engine, RejectsAVariantThatFailsWhileItIsTimed) {
  add("tiring", flaw::none);
  subject_.variants[0].run = [run = subject_.variants[0].run,
                              calls = 0](const arguments& at) mutable {
    if (++calls > 6) throw std::runtime_error("worn out");
    run(at);
  };
  expect_rejected(fault::kind::failed_to_run, "worn out");
}

TEST_P(Engine, RejectsAVariantForAFaultFoundElsewhere) {
  add("lucky", flaw::none);
  const trial_result result =
      judge_.measure(subject_, brief, {{"lucky", {fault::kind::wrong_value, "at 33"}}});
  EXPECT_TRUE(result.any_rejected());
  EXPECT_FALSE(result.rows[0].timed());
}

TEST_P(Engine, AKnownFaultIsShownEvenWhereTheVariantCannotRun) {
  add("too large here", flaw::none);
  subject_.variants[0].left_out_because = "it does not fit";
  const engine::known_faults faults{{"too large here", {fault::kind::failed_to_run, "crashed"}}};
  EXPECT_TRUE(judge_.measure(subject_, brief, faults).any_rejected());
}

TEST_P(Engine, ALackOfMemoryIsNotTheVariantsFault) {
  subject_.variants.push_back({"hungry", GetParam(), [](const arguments&) {
                                 throw error(error_code::out_of_memory, "full");
                               }});
  EXPECT_THROW(judge_.verify(subject_), error);
}

INSTANTIATE_TEST_SUITE_P(, Engine, testing::Values(processor::cpu, processor::gpu),
                         [](const auto& where) {
                           return where.param == processor::gpu ? "gpu" : "cpu";
                         });

TEST(Sampling, RestoresBeforeEveryRunAndInterleavesAtRandom) {
  trial subject{.title = "increment", .items = 1, .compulsory = {traffic::like::copy, 8}};
  const auto item = subject.in_place("item", std::vector{5}, std::vector{6});
  const auto scratch = subject.scratch<int>("scratch", 1);
  std::string order;
  for (const char name : {'a', 'b', 'c'}) {
    subject.on_cpu({name}, [&, name](const arguments& at) {
      EXPECT_EQ((*at[item])++, 5);
      EXPECT_EQ((*at[scratch])++, 0);
      order += name;
    });
  }
  engine().measure(subject, {.warm_cache = true, .least_rounds = 200, .most_rounds = 200});
  std::set<std::string> rounds;
  for (std::size_t round = 1; round <= 200; ++round)
    rounds.insert(order.substr(order.size() - 3 * round, 3));
  EXPECT_THAT(rounds, testing::ElementsAre("abc", "acb", "bac", "bca", "cab", "cba"));
}

TEST(Sampling, OnlyRowsWithoutAVerdictGoOnPastTheLeastRounds) {
  using namespace std::chrono_literals;
  // A clock that replays each row's two times in turn.
  struct scripted final : machine {
    double next = 0;
    [[nodiscard]] std::string name() const override { return "scripted"; }
    memory allocate(std::size_t, bool) override { return nullptr; }
    void copy(region, const std::byte*) override {}
    void fill(region, std::byte) override {}
    void read(region) override {}
    bool same(region /*first*/, const std::byte* /*second*/) override { return false; }
    void run(const work& task) override { task(); }
    std::optional<double> time(const work& task, clock) override { return task(), next; }
    [[nodiscard]] std::size_t eviction_bytes() const override { return 0; }
  } host;
  std::vector rows(3, row{"", processor::cpu});
  const auto alternating = [&](row& record, double odd, double even) {
    const work task = [&, odd, even] { host.next = record.times_us.size() % 2 == 1 ? odd : even; };
    return contender{&record, &host, task, [] {}, [] {}, true};
  };
  const std::array contenders{alternating(rows[0], 10, 10), alternating(rows[1], 5, 5),
                              alternating(rows[2], 5, 20)};
  sample(contenders, {.least_rounds = 12, .most_rounds = 40, .extra_time = 1h}, [](int) {});
  EXPECT_EQ(rows[0].times_us.size(), 40U);
  EXPECT_EQ(rows[1].times_us.size(), 12U);
  EXPECT_EQ(rows[2].times_us.size(), 40U);
  EXPECT_EQ(rows[1].over(rows[0]).judged(), verdict::faster);
}

class GpuEngine : public testing::Test {
 protected:
  void SetUp() override {
    if (!gpu::available()) GTEST_SKIP() << "no GPU";
  }

  trial subject_{.title = "nothing", .items = 1, .compulsory = {traffic::like::read, 4}};
};

// Tools that make launches synchronous fail this, so it has a suite of its own.
using Asynchrony = GpuEngine;

TEST_F(Asynchrony, OnlyAVariantThatWaitsIsTimedByTheWallClock) {
  const auto scratch = subject_.scratch<int>("scratch", 1);
  subject_.on_gpu(
      "queues", [=](const arguments& at) { check(cudaMemsetAsync(at[scratch], 0, 4, at.stream)); });
  subject_.on_gpu("waits", [](const arguments& at) { check(cudaStreamSynchronize(at.stream)); });
  const trial_result result = engine().measure(subject_, brief);
  EXPECT_EQ(result.rows[0].timed_by, clock::events);
  EXPECT_EQ(result.rows[1].timed_by, clock::wall);
  EXPECT_EQ(result.rows[1].times_us.size(), result.rows[0].times_us.size());
}

__global__ void trap_kernel() { __trap(); }

using FreshProcess = GpuEngine;

TEST_F(FreshProcess, ACrashedKernelIsRejectedAndNoOtherIsBlamed) {
  subject_.on_gpu("before", [](const arguments&) {});
  subject_.on_gpu("crashes", [](const arguments& at) { trap_kernel<<<1, 1, 0, at.stream>>>(); });
  subject_.on_gpu("after", [](const arguments&) {});
  subject_.on_cpu("on the host", [](const arguments&) {});
  const auto judged_fairly = [this] {
    engine judge;
    const std::vector<row> rows = judge.measure(subject_, brief).rows;
    const engine::known_faults faults{{"crashes", rows[1].rejection.value_or(fault{})}};
    return judge.measure(subject_, brief, faults).any_rejected() &&
           !rows[0].left_out_because.empty() && rows[1].rejection &&
           !rows[2].left_out_because.empty() && rows[3].timed();
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(std::_Exit(judged_fairly() ? 0 : 1), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace lanewise::lab
