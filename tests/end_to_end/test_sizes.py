"""--set and --vary, and the flags that are handed on to the compiler and the linker."""

import os

from running import InAFolder, class_folder, findings_in, line_marked, run

STAGED = """#include <cstdio>
#include <cstdlib>
#include "../common/capacity.h"
__global__ void stage(int n) {
  __shared__ int items[capacity];
  for (int i = threadIdx.x; i < n; i += blockDim.x) items[i] = i;  // overrun
}
int main(int argc, char** argv) {
  const int unit = 4, n = 100;
  const int count = argc > 1 ? atoi(argv[1] + 2) : n;
  if (count % unit != 0) return puts("whole units only");
  printf("staging %d of %d\\n", count, capacity);
  stage<<<1, 64>>>(count);
  return cudaDeviceSynchronize();
}
"""
CAPACITY = """#pragma once
constexpr int capacity = 300;
static_assert(capacity > 1, "too small");
"""


class Sizes(InAFolder):
    @classmethod
    def setUpClass(cls):
        cls.cache = class_folder(cls)
        cls.project = class_folder(cls)
        cls.source = cls.project / "my code/staged.cu"
        cls.header = cls.project / "common/capacity.h"
        for path, text in (cls.source, STAGED), (cls.header, CAPACITY):
            path.parent.mkdir()
            path.write_text(text)

    def outcomes(self, report):
        return {one["value"]: one["outcome"] for one in report["vary"]["values"]}

    def test_set_changes_a_header_and_leaves_the_file(self):
        done, report = self.check(self.source, "--set", "capacity=64")
        self.assertEqual(done.stdout, "staging 100 of 64\n")
        self.assertIn("capacity.h:2 (was 300)", done.stderr)
        self.assertEqual(findings_in(report), [("out-of-bounds", line_marked(STAGED, "overrun"))])
        self.assertEqual(self.header.read_text(), CAPACITY)

    def test_an_unknown_name_gets_the_candidates(self):
        for flags in ("--set", "size=3"), ("--vary", "size"):
            done, report = self.check(self.source, *flags)
            self.assertEqual(done.returncode, 2)
            self.assertRegex(report["error"], r"capacity +is 300")

    def test_vary_narrows_down_in_one_build(self):
        done, report = self.check(self.source, "--vary", "n")
        self.assertEqual((done.returncode, done.stdout), (1, ""))
        self.assertNotIn("each value needs a build", done.stderr)
        self.assertEqual(report["vary"]["smallest_failing"], 304)
        self.assertEqual([self.outcomes(report)[n] for n in (1, 300)], ["skipped", "passed"])
        self.assertEqual(findings_in(report), [("out-of-bounds", line_marked(STAGED, "overrun"))])

    def test_vary_builds_each_constant_and_skips_what_does_not_compile(self):
        done, report = self.check(self.source, "--vary", "capacity=1,64,300")
        self.assertEqual(done.returncode, 1)
        self.assertEqual(self.outcomes(report), {1: "skipped", 64: "failed", 300: "passed"})

    def test_vary_fills_in_an_argument(self):
        done, report = self.check(self.source, "--vary", "k=3,8", "--", "k={k}")
        self.assertEqual((done.returncode, self.outcomes(report)), (0, {3: "skipped", 8: "passed"}))
        self.assertIn("whole units only", done.stderr)
        done, _ = self.check(self.source, "--vary", "k=3,5", "--", "k={k}")
        self.assertEqual(done.returncode, 2)


class Flags(InAFolder):
    def test_libraries_and_flags_are_handed_on(self):
        library = self.write("my $(libraries)/answer.cpp", "int answer() { return 42; }")
        compiler = os.environ.get("CXX", "g++")
        run(compiler, "-shared", "-fPIC", library, "-o", library.with_name("libanswer.so"))
        self.write("kernel.cu", "__global__ void idle() {}\nvoid launch() { idle<<<1, 1>>>(); }")
        self.write(
            "main.cpp",
            "#include <cstdio>\nint answer();\nvoid launch();\n"
            'int main() { launch(); printf("%d %ld %d", answer(), __cplusplus, char(-1)); }',
        )
        done, _ = self.check(
            *("main.cpp", "kernel.cu", "-L", library.parent, "-lanswer", "-lcublas", "-std=c++17"),
            *("--nvcc", "-Xcompiler -funsigned-char"),
        )
        self.assertEqual((done.returncode, done.stdout), (0, "42 201703 255"), done.stderr)

    def test_a_file_with_no_main_is_told_what_to_do(self):
        done, report = self.check(self.write("helper.cpp", "int helper() { return 1; }"))
        self.assertEqual(done.returncode, 2)
        self.assertIn("the program has no main", report["error"])
