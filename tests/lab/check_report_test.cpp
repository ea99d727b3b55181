#include "lab/check/acceptances.hpp"
#include "lab/check/library_code.hpp"
#include "lab/check/page.hpp"
#include "lab/check/print.hpp"
#include "lab/check/profile.hpp"
#include "lab/check/sarif.hpp"
#include "lab/check/test_case.hpp"

#include <gmock/gmock.h>

namespace lanewise::lab {
namespace {

using testing::HasSubstr;

TEST(Acceptances, ACommentCoversItsOwnLineOrTheNextWithCode) {
  const std::vector<acceptance> found = acceptances_in(
      "a();  // lanewise: accept race, uninitialized: it is dropped \r\n"
      "// lanewise: accept barrier, as whole warps agree\n"
      "\n"
      "b(); /* lanewise: accept rase */ c();\n");
  ASSERT_EQ(found.size(), 4);
  const auto facts = [&](std::size_t i) {
    return std::tuple(found[i].kind, found[i].code_line, found[i].reason);
  };
  using testing::FieldsAre;
  EXPECT_THAT(facts(0), FieldsAre("race", 1, "it is dropped"));
  EXPECT_THAT(facts(1), FieldsAre("uninitialized", 1, "it is dropped"));
  EXPECT_THAT(facts(2), FieldsAre("barrier", 4, "as whole warps agree"));
  EXPECT_THAT(facts(3), FieldsAre("rase", 4, ""));
}

TEST(Acceptances, OtherTextAcceptsNothing) {
  EXPECT_TRUE(acceptances_in("puts(\"// lanewise: accept race\");").empty());
  EXPECT_TRUE(acceptances_in("a();  // lanewise: accepts race").empty());
}

sim::event::traffic requests_of(bool shared, unsigned item_bytes, std::int64_t stride,
                                std::uint64_t cost, std::uint64_t ideal) {
  return {{}, shared, "a", item_bytes, 1, cost, ideal, stride};
}

TEST(Profile, AdviceFollowsTheStride) {
  EXPECT_EQ(advice_for(requests_of(false, 16, 16, 16, 16)), "");
  EXPECT_THAT(advice_for(requests_of(false, 4, -4, 5, 4)), HasSubstr("Align"));
  EXPECT_THAT(advice_for(requests_of(false, 4, 12, 12, 4)), HasSubstr("struct of arrays"));
  EXPECT_THAT(advice_for(requests_of(false, 4, 4096, 32, 4)), HasSubstr("Swap the indices of `a`"));
}

TEST(Profile, PaddingMakesTheStrideAnOddNumberOfBanks) {
  EXPECT_THAT(advice_for(requests_of(true, 4, 128, 32, 1)), HasSubstr("from 32 to 33"));
  EXPECT_THAT(advice_for(requests_of(true, 2, 128, 32, 1)), HasSubstr("from 64 to 66"));
  EXPECT_THAT(advice_for(requests_of(true, 16, 128, 32, 4)), HasSubstr("(16 bytes), from 8 to 9"));
}

TEST(Profile, WasteOutranksWidthAndInstructions) {
  check_report report;
  report.lines = {{{"a.cu", 1}, {.warp_instructions = 5}, {requests_of(false, 16, 16, 16, 16)}},
                  {{"a.cu", 2}, {.warp_instructions = 1}, {requests_of(false, 4, 8, 8, 4)}},
                  {{"a.cu", 3}, {.warp_instructions = 9}}};
  std::vector<std::uint64_t> order;
  for (const line_counts* one : ranked_lines(report)) order.push_back(one->at.line);
  EXPECT_THAT(order, testing::ElementsAre(2, 3, 1));
}

TEST(TestCase, IsSplitWhereItsDeclarationShows) {
  const char* body = "(anonymous namespace)::Row_Sums_Of_One_Test::TestBody()";
  EXPECT_EQ(test_case_named(body, "TEST_F( Row_Sums, Of_One) {"), "Row_Sums.Of_One");
  EXPECT_EQ(test_case_named("Typed_Adds_Test<std::pair<int, int> >::TestBody()", ""), "Typed.Adds");
  EXPECT_EQ(test_case_named("helper::TestBody()", ""), "");
}

TEST(LibraryCode, IsWhatTheCompilerSearchesOnItsOwn) {
  ASSERT_FALSE(system_include_folders().empty());
  for (const std::string& folder : system_include_folders()) {
    EXPECT_TRUE(is_library_code(folder + "/some/header.h")) << folder;
  }
  EXPECT_FALSE(is_library_code("/home/me/include/header.h"));
}

check_report overrun_of(const std::string& array) {
  check_finding made{sim::finding_kind::out_of_bounds, "reads {past} the end"};
  made.locations = {{"/project/src/a b#.cu", 4}, {"/elsewhere/b.cu", 2}};
  made.buffer = {
      .name = "a buffer", .bytes = 4100, .item = sim::event::item{array, 1025, 0, 1025, 4}};
  made.touches = {{4096, 4, {}, false, false, "a.cu", 4}, {4100, 4, {}, false, true, "a.cu", 4}};
  return {.findings = {made}};
}

TEST(FindingText, LeavesOutLongTemplateArguments) {
  const std::string name = "cub::Reduce<pair<int, " + std::string(50, 'x') + ">, long, long>";
  EXPECT_EQ(finding_text({sim::finding_kind::race, name + " and sum<8> collide"}),
            "race: cub::Reduce<...> and sum<8> collide\n");
}

TEST(Sarif, PathsInTheProjectAreRelativeAndEncoded) {
  const json result =
      json::parse(check_sarif(overrun_of("in"), "a.cu", "/project"))["runs"][0]["results"][0];
  const json::json_pointer uri("/0/physicalLocation/artifactLocation/uri");
  EXPECT_EQ(result["locations"][uri], "src/a%20b%23.cu");
  EXPECT_EQ(result["relatedLocations"][uri], "file:///elsewhere/b.cu");
  EXPECT_EQ(result["message"]["text"], "reads {{past}} the end. At in[1025], of 1,025 items.");
}

TEST(CheckPage, MarksTheFaultAndKeepsNamesAsText) {
  const std::string html = check_page(overrun_of("<script>"), "<script>");
  EXPECT_THAT(html, testing::Not(HasSubstr("<script")));
  EXPECT_THAT(html, testing::ContainsRegex("class=\"read\"[^\n]*\\[1024\\]"));
  EXPECT_THAT(html, testing::ContainsRegex("class=\"read fault\"[^\n]*\\[1025\\]"));
}

}  // namespace
}  // namespace lanewise::lab
