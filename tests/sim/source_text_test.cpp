#include "lab/program/source_text.hpp"

#include "lab/check/event_log.hpp"
#include "lab/check/expanded_sources.hpp"
#include "lab/check/result_use.hpp"
#include "lab/program/resources.hpp"

#include <gtest/gtest.h>

namespace lanewise::lab {
namespace {

result_use on_line_2(std::string_view source) { return use_of_result(source, 2, "cudaFree"); }

TEST(ResultUse, AStatementOrAnUnreadVariableDropsIt) {
  for (const char* source :
       {"f();\ncudaFree(p);", "{ // x =\r\n  ::cudaFree(p);", "f();\nif (p) cudaFree(p);",
        "if (p) f();\nelse /* a */ cudaFree(p);", "f(); cudaFree(\np);",
        "puts(\"http://x\");\ncudaFree(p);", "f();\ncudaFree(p, cudaFreeKind);",
        "switch (a) {\ncase 1: cudaFree(p);", "{\ncudaError_t e = cudaFree(p); }",
        "{\nauto e = cudaFree(p); e = g(); test(e); }",
        "#define RELEASE(p) cudaFree(p)\n{ RELEASE(p);"}) {
    EXPECT_EQ(on_line_2(source), result_use::dropped) << source;
  }
  EXPECT_EQ(use_of_result("f();\n#ifdef X\ncudaFree(p);", 3, "cudaFree"), result_use::dropped);
}

TEST(ResultUse, ALineMayBothTestAndDropIt) {
  EXPECT_EQ(on_line_2("{\nCHECK(cudaFree(p)); cudaFree(p);"), result_use::dropped_by_some);
}

TEST(ResultUse, AWrapperReturnsIt) {
  EXPECT_EQ(on_line_2("{\nreturn cudaFree(p); }"), result_use::returned);
  EXPECT_EQ(on_line_2("{\nauto e = cudaFree(p); return e; }"), result_use::returned);
}

TEST(ResultUse, AnyOtherCallMayBeTested) {
  for (const char* source :
       {"f();\nCHECK(cudaFree(p));", "f(); status =\ncudaFree(p);", "f();\n(void)cudaFree(p);",
        "f();\nif (cudaFree(p)) fail();", "f();\nRELEASE(p);", "f();\nx = a ? b : cudaFree(p);",
        "{\nauto e = cudaFree(p); if (e) fail(); }"}) {
    EXPECT_EQ(on_line_2(source), result_use::maybe_tested) << source;
  }
}

TEST(ResultUse, IsFollowedThroughObjectsAndVariables) {
  for (const char* source : {"{\npools[i]->base::cudaFree(p);", "f();\nif (a) at(i).cudaFree(p);",
                             "auto release = [] {};\nrelease(p.get());",
                             "template <class F> void apply(F&& call) {\ncall(p); }"}) {
    EXPECT_EQ(on_line_2(source), result_use::dropped) << source;
  }
  for (const char* source :
       {"f();\n(void)pool.cudaFree(p);", "auto release = [] {};\nCHECK(release());",
        "auto other = [] {}; other();\nCHECKED_FREE(p);", "cudaFree(q);\nCHECKED_FREE(p);"}) {
    EXPECT_EQ(on_line_2(source), result_use::maybe_tested) << source;
  }
  EXPECT_EQ(on_line_2("{\nreturn ::pool::cudaFree(p); }"), result_use::returned);
}

TEST(ResultUse, IsReadFromWhatThePreprocessorMakes) {
  const auto files = files_in_expansion(
      "# 1 \"a.cu\"\n{\n# 1 \"b.h\" 1\nint b;\n# 2 \"a.cu\" 2\n(cudaFree_ptsz(\n"
      "# 2 \"a.cu\" 3 4\n__null\n# 2 \"a.cu\"\n));\n(void)(cudaFree(p));\n");
  EXPECT_EQ(use_of_result(files.at("a.cu"), 2, "cudaFree"), result_use::dropped);
  EXPECT_EQ(use_of_result(files.at("a.cu"), 3, "cudaFree"), result_use::maybe_tested);
}

TEST(SourceText, ControlCharactersCannotReachATerminal) {
  EXPECT_EQ(printable("a\x1b[2J\tb\r"), "a?[2J b?");
}

TEST(StagedPaths, MessagesNameTheUsersOwnFiles) {
  const staged_paths paths("/my cache/1f", {{"src/a b.cu"}, {"inc"}, {}});
  EXPECT_EQ(paths.with_originals("at /my cache/1f/source0/a_b.cu:3 (folder1/x.h), /usr/y.h"),
            "at src/a b.cu:3 (inc/x.h), /usr/y.h");
}

TEST(Resources, AreReadFromPtxasByDemangledName) {
  const sim::event::resources found = resources_in(
      "ptxas info    : Compiling entry function '_Z4walkPi' for 'sm_90'\n"
      "ptxas info    : Function properties for _Z4walkPi\n"
      "    0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads\n"
      "ptxas info    : Used 24 registers, used 0 barriers\n"
      "ptxas info    : Function properties for _Z5depthi\n"
      "    72 bytes stack frame, 8 bytes spill stores, 8 bytes spill loads\n");
  EXPECT_EQ(found.at("walk(int*)").registers, 24);
  EXPECT_EQ(found.at("depth(int)").stack_bytes, 72);
}

TEST(EventLog, OnlyAnUpdateFromTheSameProcessReplacesAFinding) {
  const auto finding = [](sim::finding_kind kind, std::uint64_t count) {
    sim::event::finding made;
    made.kind = kind;
    made.count = count;
    return made;
  };
  event_log log;
  log.add(1, finding(sim::finding_kind::race, 1));
  log.add(2, finding(sim::finding_kind::race, 2));
  log.add(1, finding(sim::finding_kind::race, 9));
  log.add(1, finding(sim::finding_kind::hang, 9));  // after an exec
  ASSERT_EQ(log.findings.size(), 3);
  EXPECT_EQ(log.findings[0].count, 9);
  EXPECT_EQ(log.findings[1].count, 2);
  EXPECT_EQ(log.findings[2].kind, sim::finding_kind::hang);
}

}  // namespace
}  // namespace lanewise::lab
