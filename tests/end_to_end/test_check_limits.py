"""Notes, and what `lanewise check` settles from the sources or else names as a blind spot."""

import os

from running import InAFolder, class_folder, findings_in, line_marked, run

CASES = """#include <cstring>
__global__ void pair(float* p, int shift) {
  const float2 both = *reinterpret_cast<float2*>(p + shift);  // pair
  p[8] = both.x + both.y;
}
static __device__ __noinline__ int depth(int n) {
  volatile int room[64];
  room[n % 64] = n;
  return n == 0 ? 0 : depth(n - 1) * room[n % 64] + 1;  // depth
}
__global__ void recurse(float* p, int n) { *p = depth(n); }
__global__ void total(float* p) { atomicAdd(p, 1.0f / (1 + threadIdx.x + blockIdx.x)); }  // total
int main(int, char** argv) {
  float* p;
  cudaMalloc(&p, 64);
  cudaMemset(p, 0, 64);
  if (strcmp(argv[1], "pair") == 0) pair<<<1, 1>>>(p, 1);
  if (strcmp(argv[1], "recurse") == 0) recurse<<<1, 1>>>(p, 20);
  if (strcmp(argv[1], "total") == 0) total<<<8, 64>>>(p);
  cudaDeviceSynchronize();
  cudaFree(p);
}
"""


def lines_by_blind_spot(report):
    return {
        spot["name"]: [place["line"] for place in spot["locations"]]
        for spot in report["blind_spots"]
    }


class Limits(InAFolder):
    @classmethod
    def setUpClass(cls):
        cls.cache = class_folder(cls)
        cls.source = cls.cache / "cases.cu"
        cls.source.write_text(CASES)

    def executable(self, *flags):
        run(os.environ["CUDACXX"], *flags, self.source, "-o", self.folder / "built")
        return self.folder / "built"

    def assert_names_blind_spot(self, program, case, name, lines):
        done, report = self.check(program, "--", case)
        self.assertEqual((done.returncode, report["findings"]), (0, []), done.stderr)
        self.assertEqual(lines_by_blind_spot(report).get(name), lines, done.stderr)
        self.assertRegex(done.stderr.splitlines()[-1], f"what could be checked .* {name}")
        for line in lines:
            self.assertIn(f"cases.cu:{line}\n", done.stderr)

    def test_the_sources_settle_vector_widths_and_stack_frames(self):
        for case, kind, mark in [
            ("pair", "misaligned", "pair"),
            ("recurse", "out-of-bounds", "depth"),
        ]:
            with self.subTest(case):
                done, report = self.check(self.source, "--", case)
                self.assertEqual(
                    findings_in(report), [(kind, line_marked(CASES, mark))], done.stderr
                )
                self.assertEqual(report["blind_spots"], [])

    def test_a_note_has_its_line_and_leaves_a_plain_pass(self):
        done, report = self.check(self.source, "--", "total")
        lines = [note["location"]["line"] for note in report["notes"] if note["location"]]
        self.assertEqual((done.returncode, lines), (0, [line_marked(CASES, "total")]), done.stderr)
        self.assertIn(f"cases.cu:{lines[0]}\n", done.stderr)
        self.assertTrue(done.stderr.endswith("no faults found in this run of 1 kernel.\n"))

    def test_an_executable_leaves_them_as_blind_spots(self):
        built = self.executable("-cudart=shared", "-G", "-g")
        self.assert_names_blind_spot(built, "pair", "split-vectors", [line_marked(CASES, "pair")])
        self.assert_names_blind_spot(built, "recurse", "stack-depth", [line_marked(CASES, "depth")])

    def test_optimised_code_is_a_blind_spot(self):
        built = self.executable("-cudart=shared")
        self.assert_names_blind_spot(built, "total", "optimised-code", [])

    def test_an_executable_needs_the_shared_runtime(self):
        done, report = self.check(self.executable("-cudart=static"), "--", "total")
        self.assertEqual(done.returncode, 2)
        self.assertIn("-cudart shared", report["error"])
