#include "lab/program/source_text.hpp"

#include <gtest/gtest.h>

namespace lanewise::lab {
namespace {

bool discarded_on_line_2(std::string_view source) { return discards_result(source, 2, "cudaFree"); }

TEST(SourceText, ACallThatIsAStatementDiscardsItsResult) {
  for (const char* source : {"f();\ncudaFree(p);", "{ // x =\r\n  ::cudaFree(p);",
                             "f();\nif (p) cudaFree(p);", "if (p) f();\nelse /* a */ cudaFree(p);",
                             "f(); cudaFree(\np);", "puts(\"http://x\");\ncudaFree(p);"}) {
    EXPECT_TRUE(discarded_on_line_2(source)) << source;
  }
  EXPECT_TRUE(discarded_on_line_2("f();\ncudaFree(p, cudaFreeKind);"));
  EXPECT_TRUE(discards_result("f();\n#ifdef X\ncudaFree(p);", 3, "cudaFree"));
}

TEST(SourceText, AnyOtherCallMayBeChecked) {
  for (const char* source :
       {"f();\nCHECK(cudaFree(p));", "status =\ncudaFree(p);", "f();\nreturn cudaFree(p);",
        "f();\n(void)cudaFree(p);", "f();\nif (cudaFree(p)) fail();", "f();\nRELEASE(p);"}) {
    EXPECT_FALSE(discarded_on_line_2(source)) << source;
  }
}

TEST(SourceText, ControlCharactersCannotReachATerminal) {
  EXPECT_EQ(printable("a\x1b[2J\tb\r"), "a?[2J b?");
}

}  // namespace
}  // namespace lanewise::lab
