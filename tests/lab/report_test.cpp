#include "lab/report/conclusion.hpp"
#include "lab/report/json.hpp"
#include "lab/report/text.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace lanewise::lab {
namespace {

using testing::HasSubstr;

row steady(const std::string& name, double microseconds, processor runs_on = processor::gpu) {
  return {.name = name, .runs_on = runs_on, .times_us = std::vector(15, microseconds)};
}

trial_result example() {
  return {.title = "scale",
          .items = 1'000'000,
          .bytes = 8'000'000,
          .rows = {{.name = "broken",
                    .runs_on = processor::gpu,
                    .rejection = fault{fault::kind::not_a_number, "out[3] is nan"}},
                   steady("plain", 20),
                   steady("twin", 20),
                   steady("wide", 10),
                   {.name = "big", .runs_on = processor::gpu, .left_out_because = "too large"}},
          .ceilings = {steady("copy", 8)}};
}

TEST(Report, Table) {
  EXPECT_EQ(table_text(example()),
            "scale, 1,000,000 items\n"
            "                         time    GB/s ceiling            verdict [99% interval]\n"
            "  broken             REJECTED: out[3] is nan\n"
            "  plain               20.0 us     400     40% ████       baseline\n"
            "  twin                20.0 us     400     40% ████       same: 1.00x [1.00, 1.00]\n"
            "  wide                10.0 us     800     80% ████████   2.00x faster [2.00, 2.00]\n"
            "  ceiling: GPU copy   8.00 us    1000    100% ██████████\n"
            "  Left out (too large): big.\n");
}

TEST(Report, ARatioIsGivenAsPeopleSayIt) {
  EXPECT_EQ(speedup_text({0.00707, 0.007, 0.0072}), "141x slower [139, 143]");
  EXPECT_EQ(speedup_text({0.95, 0.9, 1.02}), "inconclusive: 1.05x slower [0.98, 1.11]");
  EXPECT_EQ(speedup_text({.estimate = 0.01}), "inconclusive: 100x slower [too few rounds]");
}

TEST(Report, TheConclusionFollowsTheFigures) {
  trial_result result = example();
  EXPECT_EQ(conclusion_of(result),
            R"(Against "plain", "wide" is 2.00x faster; "twin" makes no difference; )"
            R"("wide" reaches 80% of the ceiling.)");
  result.rows[3] = steady("wide", 40);
  EXPECT_THAT(conclusion_of(result), HasSubstr(R"("wide" is 2.00x slower; the best reaches 40%)"));
  std::fill_n(result.rows[3].times_us.begin(), 5, 10);
  EXPECT_THAT(conclusion_of(result), HasSubstr(R"("wide" is too close to call)"));
  result.rows.resize(1);
  EXPECT_EQ(conclusion_of(result), "Nothing was timed.");
}

TEST(Report, JsonGivesNoTimeToWhatWasNotVerified) {
  const json variants = table_json(example())["variants"];
  EXPECT_EQ(variants[0]["status"], "rejected");
  EXPECT_EQ(variants[0]["fault"], "nan");
  EXPECT_TRUE(variants[0]["timing"].is_null());
  EXPECT_TRUE(variants[1]["verdict"].is_null());
  EXPECT_EQ(variants[3]["verdict"], "faster");
  EXPECT_EQ(variants[3]["speedup"]["low"], 2);
  EXPECT_EQ(variants[3]["timing"]["gb_per_s"], 800);
  EXPECT_EQ(variants[4]["status"], "left-out");
  EXPECT_TRUE(variants[4]["timing"].is_null());
}

}  // namespace
}  // namespace lanewise::lab
