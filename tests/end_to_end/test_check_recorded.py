"""The simulator against what an H100 printed, and on what CUB and Thrust generate."""

import os
import shutil

from running import ROOT, InAFolder, run

PROGRAMS = ROOT / "tests" / "sim"


class Recorded(InAFolder):
    def test_programs_print_what_an_h100_did(self):
        for name in ("arithmetic", "captures", "graphs", "limits", "runtime_errors", "waits"):
            with self.subTest(name):
                done, report = self.check(PROGRAMS / "recorded" / f"{name}.cu")
                expected = (PROGRAMS / "recorded" / f"{name}.txt").read_text()
                in_cuda_12 = PROGRAMS / "recorded" / f"{name}.cuda12.txt"
                if in_cuda_12.exists() and "release 12." in run(os.environ["CUDACXX"], "--version"):
                    expected = in_cuda_12.read_text()
                self.assertEqual(done.stdout.splitlines(), expected.splitlines())
                self.assertIsNone(report["error"])

    def test_thrust_reduces_scans_and_sorts_with_no_false_alarm(self):
        done, _ = self.check(PROGRAMS / "programs" / "thrust_algorithms.cu")
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_removing_either_barrier_of_block_reduce_is_found(self):
        headers = shutil.copytree(ROOT / "include", self.folder / "include")
        header = headers / "lanewise" / "collective.cuh"
        parts = header.read_text().split("__syncthreads();")
        program = self.folder / "total.cu"
        program.write_text(
            "#include <lanewise/collective.cuh>\n"
            "__global__ void total() { if (lanewise::block_reduce(1) != 96) __trap(); }\n"
            "int main() { total<<<1, 96>>>(); }\n"
        )
        self.assertEqual(self.check(program, "-I", headers)[0].returncode, 0)
        for removed in (1, 2):
            join = "__syncthreads();".join
            header.write_text(join(parts[:removed]) + join(parts[removed:]))
            _, report = self.check(program, "-I", headers)
            kinds = {finding["kind"] for finding in report["findings"]}
            self.assertTrue(kinds & {"race", "uninitialized"}, kinds)
