#include "studies/runner.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace lanewise::studies {
namespace {

// The parameter is a study's place in the list, and the processor whose variants are verified.
class Studies : public testing::TestWithParam<std::tuple<std::size_t, lab::processor>> {};

TEST_P(Studies, AreRightAtAwkwardSizesAndBlockShapes) {
  const auto [number, runs_on] = GetParam();
  lab::engine judge;
  if (runs_on == lab::processor::gpu && judge.gpu() == nullptr) GTEST_SKIP() << "no GPU";
  const study subject = all().at(number);
  for (experiment one : subject.experiments) {
    one.build = [build = one.build, wanted = runs_on](const setup& at_size) {
      lab::trial trial = build(at_size);
      std::erase_if(trial.variants,
                    [=](const lab::variant& each) { return each.runs_on != wanted; });
      EXPECT_GE(trial.variants.size(), 2U);
      return trial;
    };
    for (const auto& [name, fault] : verify_awkward(judge, one, false).faults) {
      ADD_FAILURE() << subject.name << ", " << name << ": " << fault.message;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, Studies,
                         testing::Combine(testing::Range<std::size_t>(0, 5),
                                          testing::Values(lab::processor::cpu,
                                                          lab::processor::gpu)),
                         [](const auto& test) {
                           const bool on_gpu = std::get<1>(test.param) == lab::processor::gpu;
                           return std::to_string(std::get<0>(test.param)) +
                                  (on_gpu ? "_gpu" : "_cpu");
                         });

lab::trial right_only_up_to_1024(const setup& at_size) {
  lab::trial trial{
      .title = "count", .items = at_size.items, .compulsory = {lab::traffic::like::copy, 8}};
  const auto out = trial.output("out", std::vector{at_size.items});
  trial.on_cpu("capped", [=](const lab::arguments& at) {
    *at[out] = std::min<std::int64_t>(at_size.items, 1024);
  });
  return trial;
}

TEST(StudyRunner, AVariantThatIsWrongAtAnAwkwardSizeGetsNoTime) {
  lab::engine judge;
  std::vector<lab::row> rows;
  run(judge, {"test", "", {{right_only_up_to_1024, {1000}, dim3(32)}}}, {},
      [&](const lab::trial_result& table, int) { rows = table.rows; });
  ASSERT_EQ(rows.size(), 1U);
  EXPECT_FALSE(rows[0].timed());
  EXPECT_THAT(rows[0].rejection.value_or(lab::fault{}).message,
              testing::HasSubstr("with 1025 items"));
}

TEST(StudyRunner, EveryAliasingTrialAsksForManagedMemoryOnlyWhenTold) {
  for (const experiment& one : aliasing().experiments) {
    EXPECT_TRUE(one.build({8, one.block, true}).managed_memory);
    EXPECT_FALSE(one.build({8, one.block}).managed_memory);
  }
}

}  // namespace
}  // namespace lanewise::studies
