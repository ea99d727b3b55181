"""What a finding shows, how one is accepted, and the reports that CI reads."""

import json

from running import InAFolder, class_folder, findings_in, line_marked

MACROS = """
#define UNCHECKED(call) (call)
#define IGNORE(call) (void)(call)
#define TRY(call) do { if (call) cudaGetLastError(); } while (0)
"""

SOURCE = """
#include "macros.h"
#include <functional>
#include <string>
__device__ int item_of(const int* items, int i) {
  return items[i];  // read
}
__global__ void shift(const int* in, int* out, int n) {
  out[threadIdx.x] = item_of(in, threadIdx.x + n);  // call
}
namespace sums {
template <int Size>
__global__ void clamped(const int* in, int* out) {
  // lanewise: accept out-of-bounds: the value is dropped
  const int next = in[threadIdx.x + 1];
  out[threadIdx.x] = threadIdx.x + 1 < Size ? next : 0;  // lanewise: accept race // unused
  __syncthreads();  // lanewise: accept barier // unknown
}
}
int* ints(int count) {
  int* items = nullptr;
  cudaMalloc(&items, count * sizeof(int));  // allocation
  cudaMemset(items, 0, count * sizeof(int));
  return items;
}
struct pool {
  cudaError_t clear(int* items) { return cudaMemset(items, 0, 999); }  // method
};
int main(int, char** arguments) {
  const std::string wanted = arguments[1];
  if (wanted == "host") return 0;
  if (wanted == "host fails") return 3;
  int* in = ints(32);  // helper
  int* out = ints(32);
  sums::clamped<32><<<1, 32>>>(in, out);
  if (wanted == "shift") shift<<<1, 32>>>(in, out, 1);  // launch
  if (wanted == "fails") {
    cudaMemset(in, 0, 999);  // lanewise: accept api-error, program-failed
    return 1;
  }
  const auto clear = [&] { return cudaMemset(in, 0, 999); };  // lambda
  const std::function<cudaError_t()> stored = [&] { return cudaMemset(in, 0, 999); };  // stored
  pool memory;
  if (wanted == "drops") {
    clear();
    stored();
    memory.clear(in);
    UNCHECKED(cudaMemset(in, 0, 999));  // macro
    TRY(cudaMemset(in, 0, 4)); cudaMemset(in, 0, 999);  // two
  }
  if (wanted == "tests") {
    (void)clear();
    IGNORE(cudaMemset(in, 0, 999));
    TRY(cudaMemset(in, 0, 999));
    if (stored() == cudaSuccess) return 1;
    if (memory.clear(in) == cudaSuccess) return 1;
  }
}
"""


def line(mark):
    return line_marked(SOURCE, mark)


def calls(stack):
    return [(call["function"], call["line"]) for call in stack]


class Reports(InAFolder):
    @classmethod
    def setUpClass(cls):
        cls.project = class_folder(cls)
        cls.cache = cls.project / "cache"
        cls.program = cls.project / "my src" / "a.cu"
        cls.program.parent.mkdir()
        cls.program.write_text(SOURCE)
        cls.program.with_name("macros.h").write_text(MACROS)
        (cls.project / ".git").mkdir()

    def run_case(self, name, *flags):
        return self.check(self.program, *flags, "--", name)

    def test_a_finding_shows_its_item_launch_and_stacks(self):
        done, report = self.run_case("shift")
        (finding,) = report["findings"]
        self.assertEqual([at["line"] for at in finding["locations"]], [line("read")])
        self.assertEqual(
            calls(finding["device_stack"]), [("item_of", line("read")), ("shift", line("call"))]
        )
        self.assertEqual(
            calls(finding["buffer"]["allocation_stack"]),
            [("ints", line("allocation")), ("main", line("helper"))],
        )
        self.assertIn("at in[32], of 32 items\n", done.stderr)
        self.assertIn(f":{line('launch')}: launch 2, <<<1, 32>>> with n = 1\n", done.stderr)
        self.assertIn(f":{line('helper')}, in main\n", done.stderr)
        self.assertEqual(done.returncode, 1)

    def test_an_accepted_finding_is_counted_and_idle_comments_are_noted(self):
        done, report = self.run_case("clamped")
        self.assertEqual((done.returncode, report["findings"]), (0, []), done.stderr)
        self.assertEqual([one["reason"] for one in report["accepted"]], ["the value is dropped"])
        self.assertIn("; 1 finding accepted", done.stderr.splitlines()[-1])
        notes = {n["location"]["line"]: n["message"] for n in report["notes"] if n["location"]}
        self.assertIn("found none", notes[line("unused")])
        self.assertIn("no kind of finding", notes[line("unknown")])

    def test_a_failed_program_cannot_be_accepted(self):
        done, report = self.run_case("fails")
        self.assertEqual((done.returncode, findings_in(report)), (1, [("program-failed", None)]))
        self.assertIn("`program-failed` cannot be accepted", done.stderr)

    def test_a_result_is_followed_through_lambdas_methods_and_macros(self):
        _, report = self.run_case("drops")
        wanted = [
            ("api-error", line(mark)) for mark in ("lambda", "stored", "method", "macro", "two")
        ]
        self.assertEqual(findings_in(report), wanted)
        done, _ = self.run_case("tests")
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_only_the_named_kernels_are_checked(self):
        done, report = self.run_case("shift", "--kernel", "shift")
        self.assertEqual((done.returncode, report["accepted"]), (1, []), done.stderr)
        self.assertIn("other-kernels", done.stderr.splitlines()[-1])
        done, report = self.run_case("clamped", "--kernel", "clamped", "--kernel", "shift")
        self.assertEqual(done.returncode, 2)
        self.assertRegex(report["error"], r"--kernel shift matches no .*\n  sums::clamped<32>$")

    def test_a_run_with_no_launch_passes_only_if_that_is_allowed(self):
        self.assertEqual(self.run_case("host")[0].returncode, 2)
        done, _ = self.run_case("host", "--allow-no-launch")
        self.assertEqual(done.returncode, 0)
        self.assertIn("no kernel was launched, so none was checked", done.stderr)
        self.assertEqual(self.run_case("host fails", "--allow-no-launch")[0].returncode, 1)
        # Its launches, if it had any, would not reach the simulator.
        self.assertEqual(self.check("/bin/true", "--allow-no-launch")[0].returncode, 2)

    def test_sarif_and_the_page(self):
        self.run_case("shift", "--sarif", "a.sarif", "--html", "a.html")
        (run,) = json.loads((self.folder / "a.sarif").read_text())["runs"]
        standing, accepted = (one for one in run["results"] if one["level"] == "error")
        place = standing["locations"][0]["physicalLocation"]
        self.assertEqual(place["artifactLocation"]["uri"], "my%20src/a.cu")
        self.assertEqual(
            (place["region"]["startLine"], standing["suppressions"]), (line("read"), [])
        )
        self.assertEqual(accepted["suppressions"][0]["kind"], "inSource")
        page = (self.folder / "a.html").read_text()
        self.assertRegex(page, r'class="read fault".*read of in\[32\] by .* thread \(31,0,0\)')

    def test_two_reports_cannot_share_a_file(self):
        done = self.lanewise("check", self.program, "--sarif", "a", "--html", "./a")
        self.assertEqual(done.returncode, 2)
        self.assertIn("two reports cannot both be written", done.stderr)
