"""However a run ends, its findings are kept and none of its processes is left."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

from running import COMMAND, InAFolder, class_folder, findings_in, line_marked

# It takes the steps that its arguments name, in order.
STEPS = """#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <sys/wait.h>
#include <unistd.h>
__global__ void fill(int* p, int shift) { p[threadIdx.x + shift] = 1; }  // overrun
__global__ void spin(volatile int* p) { while (*p == 0) {} }  // hang
int main(int argc, char** argv) {
  int* p;
  cudaMalloc(&p, 32 * sizeof(int));
  cudaMemset(p, 0, 32 * sizeof(int));
  for (int i = 1; i < argc; ++i) {
    const auto is = [&](const char* step) { return strcmp(argv[i], step) == 0; };
    if (is("sound") || is("overrun")) fill<<<1, 32>>>(p, is("overrun"));
    if (is("hang")) spin<<<1, 1>>>(p);
    if (is("refused")) fill<<<1, 2048>>>(p, 0);  // refused
    cudaDeviceSynchronize();
    if (is("close")) closefrom(3);
    if (is("reopen")) for (int n = 0; n < 12; ++n) fputs("mine\\n", fopen("own", "a"));
    if (is("outlive") && (fork() != 0 || usleep(300000))) return 0;
    if (is("child") && fork() != 0) return wait(nullptr) < 0;
    if (is("daemon") && fork() == 0) for (setsid();;) pause();
    if (is("exec")) execv(argv[0], argv + i);
    if (is("sleep")) sleep(100);
    if (is("touch")) *(volatile int*)p = 1;  // touch
    if (is("fail")) return 3;
    if (is("abort")) abort();  // abort
    if (is("talk")) for (;;) puts("more");
  }
}
"""
OVERRUN = ("out-of-bounds", line_marked(STEPS, "overrun"))
TOUCH = ("program-failed", line_marked(STEPS, "touch"))


class Endings(InAFolder):
    @classmethod
    def setUpClass(cls):
        cls.cache = class_folder(cls)
        cls.program = cls.cache / "steps.cu"
        cls.program.write_text(STEPS)

    def take(self, steps, *flags):
        return self.check(self.program, *flags, "--", *steps.split())

    def start(self, steps):
        """In a group of its own, as a shell would."""
        self.report.unlink(missing_ok=True)
        started = subprocess.Popen(
            [COMMAND, "check", self.program, "--json", self.report, "--", *steps.split()],
            env=self.environment(),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        self.addCleanup(started.stdout.close)
        self.addCleanup(started.kill)
        return started

    def still_running(self):
        running = []
        for process in Path("/proc").glob("[0-9]*"):
            try:
                if (process / "exe").readlink().is_relative_to(self.cache):
                    running.append(process.name)
            except OSError:
                continue
        return running

    def test_findings_outlast_the_programs_own_habits(self):
        for steps, wanted in [
            ("sound close reopen overrun", [OVERRUN]),
            ("sound outlive overrun", [OVERRUN]),
            ("overrun exec sound", [OVERRUN]),
            ("overrun touch", [OVERRUN, TOUCH]),
            ("sound child touch", [TOUCH]),
            ("touch", [TOUCH]),
            ("sound abort", [("program-failed", line_marked(STEPS, "abort"))]),
            ("sound fail", [("program-failed", None)]),
            ("hang", [("hang", line_marked(STEPS, "hang"))]),
            ("refused", [("api-error", line_marked(STEPS, "refused"))]),
        ]:
            with self.subTest(steps):
                done, report = self.take(steps)
                self.assertEqual((done.returncode, findings_in(report)), (1, wanted), done.stderr)
        self.assertEqual((self.folder / "own").read_text(), "mine\n" * 12)

    def test_a_time_limit_keeps_the_findings_and_is_no_pass(self):
        for steps, flag, code, wanted in [
            ("overrun sleep", "--timeout", 1, [OVERRUN]),
            ("sound daemon", "--host-timeout", 2, []),
        ]:
            with self.subTest(steps):
                done, report = self.take(steps, flag, "2")
                self.assertEqual((done.returncode, findings_in(report)), (code, wanted))
                self.assertIn(f"raise {flag}", report["error"])
                self.assertEqual(self.still_running(), [])

    def start_and_await_finding(self):
        started = self.start("daemon overrun sleep")
        told = next(line for line in started.stdout if "out-of-bounds" in line)
        self.assertIn(f"steps.cu:{OVERRUN[1]}", told)
        self.assertEqual(len(self.still_running()), 2)
        return started

    def test_a_finding_is_told_at_once_and_survives_a_signal(self):
        for send, number in [
            (os.killpg, signal.SIGINT),
            (os.kill, signal.SIGTERM),
            (os.kill, signal.SIGHUP),
        ]:
            with self.subTest(number.name):
                started = self.start_and_await_finding()
                send(started.pid, number)
                self.assertIn("lanewise: 1 finding", started.stdout.read())
                self.assertEqual(started.wait(), 1)
                report = json.loads(self.report.read_text())
                self.assertEqual((findings_in(report), report["error"]), ([OVERRUN], "interrupted"))
                self.assertEqual(self.still_running(), [])

    def test_nothing_outlives_a_killed_command(self):
        for send in (os.kill, os.killpg):
            with self.subTest(send.__name__):
                started = self.start_and_await_finding()
                send(started.pid, signal.SIGKILL)
                started.wait()
                deadline = time.monotonic() + 10
                while self.still_running() and time.monotonic() < deadline:
                    time.sleep(0.01)
                self.assertEqual(self.still_running(), [])

    def test_a_reader_that_leaves_is_no_fault_and_loses_no_finding(self):
        for steps, code, wanted in [("sound talk", 2, []), ("overrun talk", 1, [OVERRUN])]:
            with self.subTest(steps):
                started = self.start(steps)
                started.stdout.close()
                self.assertEqual(started.wait(), code)
                report = json.loads(self.report.read_text())
                self.assertEqual(findings_in(report), wanted)
                self.assertIn("the reader of its output left", report["error"])

    def test_failing_before_any_launch_suggests_arguments(self):
        for step, words in [("fail", "exits with code 3"), ("abort", "crashes: Aborted")]:
            done, report = self.take(step)
            self.assertEqual((done.returncode, report["findings"]), (2, []))
            self.assertRegex(report["error"], f"{words}; .* need arguments")

    def test_findings_decide_the_exit_code_though_the_report_cannot_be_written(self):
        for step, code in [("sound", 2), ("overrun", 1)]:
            done = self.lanewise("check", self.program, "--json", "/dev/full", "--", step)
            self.assertEqual(done.returncode, code)
            self.assertIn("No space left on device", done.stderr)

    def test_a_limit_on_address_space_gives_a_verdict_or_is_named(self):
        self.take("sound")  # the compiler needs more than the smaller limit
        for mib in (60, 4000):
            with self.subTest(mib):
                limited = ("-c", f'ulimit -v {mib << 10}; exec "$@"', "-", COMMAND)
                done = self.lanewise(*limited, "check", self.program, "--", "overrun", command="sh")
                wanted = {1: "out-of-bounds", 2: f"`ulimit -v` allows only {mib} MiB"}
                self.assertIn(wanted[done.returncode], done.stderr)
