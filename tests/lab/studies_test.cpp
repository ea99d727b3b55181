#include "studies/answers.hpp"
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

study study_of_two_sizes() {
  return {.name = "test",
          .question = "",
          .experiments = {{nullptr, {10, 2000}, dim3(32)}},
          .contrasts = {{"For {} items, B", "b", "a", 0, 10},
                        {"For {} items, B", "b", "a", 0, 2000, metric::global_requests}}};
}

lab::trial_result timed_table(std::int64_t items, double a_us, double b_us) {
  return {
      .title = "",
      .items = items,
      .rows = {{.name = "a", .runs_on = lab::processor::gpu, .times_us = std::vector(15, a_us)},
               {.name = "b", .runs_on = lab::processor::gpu, .times_us = std::vector(15, b_us)}}};
}

TEST(StudyAnswer, FollowsTheTimes) {
  std::vector tables{timed_table(10, 5, 5), timed_table(2000, 5, 20)};
  EXPECT_THAT(answer_from(study_of_two_sizes(), tables),
              testing::ElementsAre("For 10 items, B makes no difference.",
                                   "For 2,000 items, B is 4.00x slower."));
  tables = {timed_table(7, 6, 2)};  // as with --size
  EXPECT_THAT(answer_from(study_of_two_sizes(), tables),
              testing::ElementsAre("For 7 items, B is 3.00x faster."));
}

TEST(StudyAnswer, GivesCountsWithoutTimesAndNothingForARejectedVariant) {
  std::vector tables{timed_table(10, 1, 1), timed_table(2000, 1, 1)};
  for (lab::trial_result& table : tables) {
    for (lab::row& row : table.rows) row.times_us.clear();
    table.rows[0].counted = {.warp_instructions = 100, .global_requests = 8};
    table.rows[1].counted = {.warp_instructions = 150, .global_requests = 2};
  }
  EXPECT_THAT(answer_from(study_of_two_sizes(), tables),
              testing::ElementsAre("For 10 items, B needs 1.50x more instructions.",
                                   "For 2,000 items, B needs 4.00x fewer global memory requests."));
  tables[0].rows[1].counted.reset();
  tables[0].rows[1].rejection = lab::fault{};
  EXPECT_EQ(answer_from(study_of_two_sizes(), tables).front(),
            R"(For 10 items, B was not measured, as "b" was rejected.)");
}

TEST(StudyAnswer, EveryContrastNamesASizeOfItsExperiment) {
  for (const study& subject : all()) {
    EXPECT_FALSE(subject.contrasts.empty()) << subject.name;
    for (const contrast& one : subject.contrasts)
      EXPECT_THAT(subject.experiments.at(one.experiment).sizes, testing::Contains(one.items));
  }
}

TEST(StudyRunner, EveryAliasingTrialAsksForManagedMemoryOnlyWhenTold) {
  for (const experiment& one : aliasing().experiments) {
    EXPECT_TRUE(one.build({8, one.block, true}).managed_memory);
    EXPECT_FALSE(one.build({8, one.block}).managed_memory);
  }
}

}  // namespace
}  // namespace lanewise::studies
