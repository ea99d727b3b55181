#include "lab/engine/machine.hpp"
#include "lab/program/nvcc_flags.hpp"
#include "lab/sizes/advice.hpp"
#include "lab/sizes/arithmetic.hpp"
#include "lab/sizes/awkward_values.hpp"
#include "lab/sizes/edits.hpp"
#include "lab/sizes/sweep.hpp"

#include <gmock/gmock.h>

namespace lanewise::lab {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

program_names names_in_text(const std::string& source) {
  program_names names;
  names.add_file("a.cu", source);
  return names;
}

std::string after_setting(const std::string& source, const std::string& selector = "n",
                          const std::string& value = "7") {
  const program_names names = names_in_text(source);
  return with_value({}, names, names.select(selector), value).replaced_files.begin()->second;
}

TEST(Set, ChangesEveryFormOfDeclaration) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"#define n 1024 // items", "#define n 7 // items"},
      {"#define n (1ull << 20)", "#define n 7ull"},
      {"#define n\n", "#define n 7\n"},
      {"\xef\xbb\xbfstatic constexpr std::size_t n = 1 << 20;",
       "\xef\xbb\xbfstatic constexpr std::size_t n = 7;"},
      {"const int a = f(1, 2), *p = 0, n = g<A, B, C>(), c = 3;",
       "const int a = f(1, 2), *p = 0, n = 7, c = 3;"},
      {"int a = b < c, n = d > e;", "int a = b < c, n = 7;"},
      {"namespace x { [[maybe_unused]] inline int n{1'000}; }",
       "namespace x { [[maybe_unused]] inline int n{7}; }"},
      {"enum class e : unsigned int { a, n = 4, b = n };",
       "enum class e : unsigned int { a, n = 7, b = n };"},
      {"struct s : t { public: static const int n = 4; };",
       "struct s : t { public: static const int n = 7; };"},
      {"int main() { auto f = [] { long n(4); }; }", "int main() { auto f = [] { long n(7); }; }"},
      {"int main() { int n; n = 4; }", "int main() { int n; n = 7; }"},
      {"int main() { int n; if (c) { n = f(); } else n = 4; }",
       "int main() { int n; if (c) { n = f(); } else n = 7; }"},
      {"int n[] = {32, 64};", "int n[] = {7};"},
      {"/* int n = 1; */ auto s = R\"(\n;int n = 2;)\"; int n = 3;",
       "/* int n = 1; */ auto s = R\"(\n;int n = 2;)\"; int n = 7;"},
  };
  for (const auto& [before, after] : cases) EXPECT_EQ(after_setting(before), after);
  EXPECT_EQ(after_setting("#define n 4", "n", "1<<3"), "#define n (1<<3)");
}

TEST(Set, KeepsLineNumbers) {
  EXPECT_EQ(after_setting("int n = 2 * // rows\n  3;\nint m;"), "int n = 7\n;\nint m;");
  EXPECT_EQ(after_setting("#define n 2 * \\\n  3\nint m;"), "#define n 7 \\\n\nint m;");
}

TEST(Set, TakesWhatIsPlainlyMeant) {
  const std::string others =
      "__global__ void __launch_bounds__(64) k(int n = 3) { { int n = 5; } }\n"
      "int f(v x) { int n = x.size(); } int g() { int n = 0; for (int n = 1;;) {} }\n"
      "#if 0\nint n = 9;\n#endif\n";
  EXPECT_EQ(after_setting(others + "int main() { int n = 4; n = 2; }"),
            others + "int main() { int n = 7; n = 2; }");
  EXPECT_EQ(after_setting("__global__ void k() { int n = 4; } int main() { int n = 4; }"),
            "__global__ void k() { int n = 7; } int main() { int n = 7; }");
  EXPECT_EQ(after_setting("#if A\nint n = 1;\n#else\nint n = 2;\n#endif"),
            "#if A\nint n = 7;\n#else\nint n = 7;\n#endif");
}

TEST(Set, ListsTheCandidatesOfAnAmbiguousOrUnknownName) {
  const std::string source = "void f() { int n = 4; }\nvoid g() { int n = 5, rows = 6; }";
  EXPECT_THAT([&] { after_setting(source); },
              ThrowsMessage<cannot_judge>(AllOf(HasSubstr("n@1"), HasSubstr("n@2"))));
  EXPECT_THAT([&] { after_setting(source, "size"); },
              ThrowsMessage<cannot_judge>(HasSubstr("is 6, at a.cu:2 in g")));
  for (const char* selector : {"n@2", "n@a.cu:2", "g::n"})
    EXPECT_EQ(after_setting(source, selector),
              "void f() { int n = 4; }\nvoid g() { int n = 7, rows = 6; }");
}

TEST(Set, SurvivesASourceThatEndsAnywhere) {
  const std::string source =
      "#define m (\nenum { a = 1 }; template <class T> int f() { int n[2] = {1}, k(2), r = "
      "g<T>(R\"(x)\"); }";
  for (std::size_t length = 0; length <= source.size(); ++length) {
    for (const declaration& one :
         declarations_in(std::string_view(source).substr(0, length), "a.cu"))
      EXPECT_LE(one.value_range.offset + one.value_range.length, length);
  }
}

TEST(Arithmetic, GivesWholeNumbersOrNothing) {
  EXPECT_EQ(evaluate("(1u << 4 + 1) - 2 * 0x3 % 4"), 30);
  EXPECT_EQ(evaluate("1e6"), 1'000'000);
  for (const char* text : {"", "1 / 0", "1 << 63", "1.5f", "1 < 2", "n", "(1"})
    EXPECT_EQ(evaluate(text), std::nullopt) << text;
}

TEST(Vary, KnowsTheOriginalAndTheBlock) {
  const program_names names = names_in_text(
      "#define W 24\nconst int n = W * 10; int main() { dim3 b(W, 6); k<<<dim3(5, 7), b, 99>>>(n); "
      "}");
  EXPECT_EQ(names.value_of(names.select("n").front()), 240);
  EXPECT_THAT(names.block_sizes(), ElementsAre(6, 24));
  EXPECT_THAT(awkward_values(240, {24}, true),
              testing::IsSupersetOf({1, 23, 25, 33, 239, 240, 241, 1025}));
}

sweep swept(const std::function<size_outcome(std::int64_t)>& outcome_of,
            const sweep_plan& plan = {awkward_values(640, {}, false), false, 3}) {
  return run_sweep(
      "n", plan, [&](std::int64_t value, auto) { return size_result{outcome_of(value)}; },
      [](const tried_size&) {});
}

TEST(Vary, NarrowsDownToTheSmallestThatFails) {
  using enum size_outcome;
  EXPECT_EQ(swept([](auto n) { return n >= 777 ? failed : passed; }).smallest_failing(), 777);
  EXPECT_EQ(swept([](auto n) { return n % 4 == 3 ? failed : passed; }).smallest_failing(), 3);
  EXPECT_EQ(swept([](auto n) {
              return n % 32 != 0 ? skipped : n > 1200 ? failed : passed;
            }).smallest_failing(),
            1216);
}

TEST(Vary, GivesNoVerdictOnWhatItDidNotCheck) {
  using enum size_outcome;
  const auto slow_from_100 = [](auto n) { return n >= 100 ? too_slow : passed; };
  EXPECT_EQ(swept(slow_from_100).why_not_judged, "");
  EXPECT_THAT(swept(slow_from_100).not_tried, testing::Contains(65536));
  EXPECT_THAT(swept(slow_from_100, {{1, 200}, true}).why_not_judged, HasSubstr("n = 200"));
  EXPECT_THAT(swept([](auto) { return too_slow; }).why_not_judged, HasSubstr("n = 1,"));
  EXPECT_THAT(swept([](auto n) { return n == 64 ? not_judged : passed; }).why_not_judged,
              HasSubstr("n = 64"));
  EXPECT_EQ(swept([](auto) { return skipped; }).why_not_judged, "every value of n was skipped");
}

TEST(Vary, GivesNoVerdictOnASuddenStallOrOnAListedValueThatCrashes) {
  const auto stalling = [](std::int64_t value, auto) {
    return size_result{.outcome = value < 256 ? size_outcome::passed : size_outcome::too_slow,
                       .run_time = std::chrono::milliseconds(value < 256 ? 100 : 10'000)};
  };
  const auto crashing = [](std::int64_t value, auto) {
    return size_result{.outcome = value < 256 ? size_outcome::passed : size_outcome::skipped,
                       .crashed = value >= 256};
  };
  const auto quietly = [](const tried_size&) {};
  EXPECT_THAT(run_sweep("n", {{255, 256}}, stalling, quietly).why_not_judged,
              HasSubstr("may never end"));
  EXPECT_THAT(run_sweep("n", {{1, 256}, true}, crashing, quietly).why_not_judged,
              HasSubstr("n = 256"));
  EXPECT_EQ(run_sweep("n", {{1, 256}}, crashing, quietly).why_not_judged, "");
}

TEST(Vary, DoesNotStartACubeThatCouldNeverFinish) {
  const auto cube = [](std::int64_t side, auto) {
    return size_result{size_outcome::passed, "",
                       static_cast<std::uint64_t>(50 * side * side * side)};
  };
  const sweep done =
      run_sweep("n", {awkward_values(64, {}, true), false, 4}, cube, [](const tried_size&) {});
  EXPECT_THAT(done.tried.back().value, AllOf(testing::Ge(257), testing::Lt(1025)));
}

TEST(LongLaunch, NamesTheConstantsBehindItsArgumentsAndGrid) {
  const program_names names = names_in_text(
      "int main() { int b = 8, t = 1000, v = 50257, rounds = 70, items = 3 << 20, padded = 13 * v; "
      "}");
  const auto named = [&](const sim::event::launch& launch) {
    std::vector<std::string> found;
    for (const declaration& one : constants_behind(launch, names)) found.push_back(one.name);
    return found;
  };
  EXPECT_THAT(named({1, "k", {250, 1, 1}, {32, 1, 1}, 0, {{"n", "8000"}, {"c", "50257"}}, {}}),
              ElementsAre("v", "t", "b"));
  EXPECT_THAT(named({1, "k", {3072, 1, 1}, {256, 1, 1}, 0, {}, {}}), ElementsAre("items"));
  EXPECT_THAT(named({1, "k", {1, 1, 1}, {32, 1, 1}, 0, {{"n", "653341"}}, {}}),
              ElementsAre("padded"));
}

TEST(NvccFlags, AreSortedAndNeverReachAShellAsCode) {
  build_request request;
  add_nvcc_flags({"--use_fast_math -Xcompiler -Iabc", "-I", "$(x)", "-std=c++17", "-lm", "-x cu"},
                 request);
  EXPECT_THAT(request.nvcc_flags, ElementsAre("--use_fast_math", "-Xcompiler=-Iabc"));
  EXPECT_THAT(request.include_folders, ElementsAre("$(x)"));
  EXPECT_THAT(request.libraries, ElementsAre("m"));
  EXPECT_EQ(request.standard, "c++17");
  EXPECT_TRUE(request.all_sources_are_cuda);
  for (const char* flag :
       {"-Xcompiler=$(x)", "-l`x`", "-std=a;b", "-U\"", "-arch=sm_80", "-o x", "-I"}) {
    build_request refused;
    EXPECT_THROW(add_nvcc_flags({flag}, refused), cannot_judge) << flag;
  }
}

}  // namespace
}  // namespace lanewise::lab
