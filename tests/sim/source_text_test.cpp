#include "lab/program/source_text.hpp"

#include "lab/check/result_use.hpp"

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

TEST(SourceText, ControlCharactersCannotReachATerminal) {
  EXPECT_EQ(printable("a\x1b[2J\tb\r"), "a?[2J b?");
}

}  // namespace
}  // namespace lanewise::lab
