"""bench/publish.py writes a report's figures into their places, and touches nothing else."""

import json
import subprocess
import sys

from running import ROOT, InAFolder

PAGE = """Before.
<!-- whole, H100 -->
stale
<!-- end -->
<!-- whole, H200 -->
another card's
<!-- end -->
<!-- setting, 2 threads -->
of other groups
<!-- end -->
<!-- scatters score, 2 threads -->
no score
<!-- end -->
After.
"""


def row(name, microseconds):
    return {"name": name, "timing": {"median_us": microseconds}}


CASE = {
    "title": "sum",
    "group": "whole",
    "variants": [row("Lanewise", 4), row("CUB", 20_000)],
    "share_of_ceiling": 0.5,
    "fastest_peer": "CUB",
    "speedup": {"estimate": 1.05, "low": 1.04, "high": 1.06},
    "target": {"over_peer": 1.1, "share_of_ceiling": 0, "only_peer": ""},
    "met": False,
}
REPORT = {"benchmark": "gpu", "gpu": "NVIDIA H100 80GB", "cuda": "13.0", "peers": {}}


class Publish(InAFolder):
    def publish(self, **changes):
        page = self.folder / "page.md"
        page.write_text(PAGE)
        self.report.write_text(json.dumps(REPORT | {"cases": [CASE]} | changes))
        command = [sys.executable, "-B", ROOT / "bench" / "publish.py", self.report, "--page", page]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        return done, page.read_text()

    def test_only_the_place_of_that_machine_changes(self):
        done, page = self.publish()
        self.assertEqual(done.returncode, 0, done.stderr)
        table = (
            "| Case | Lanewise | Fastest peer | Speedup [99% interval] | Ceiling | Target |\n"
            "| --- | --: | --- | --- | --: | --- |\n"
            "| sum | 4.00 us | CUB, 20.0 ms | 1.050x [1.040, 1.060] | 50% | 1.10x: **missed** |"
        )
        self.assertEqual(page, PAGE.replace("stale", table))

    def test_scatters_and_bags_are_published_from_a_run_of_their_own(self):
        groups = ["scatters", "bags"]
        machine = {"benchmark": "cpu", "cpu": "Xeon", "threads": 2, "small_sum_ns": 100}
        cases = [CASE | {"group": name} for name in groups]
        done, page = self.publish(**machine, filters=groups, cases=cases)
        self.assertEqual(done.returncode, 0, done.stderr)
        score = (
            "Against the fastest peer in each of 2 cases, Lanewise wins 2, ties 0 (within 3%) and "
            "loses 0. The geometric mean of the speedups is 1.05x. The target is 1.5x."
        )
        self.assertEqual(page, PAGE.replace("no score", score))

    def test_a_report_that_would_mislead_is_refused(self):
        wrong = {"title": "max", "group": "whole", "variants": []}
        for changes, words in [
            ({"gpu": "A100"}, "no place"),
            ({"filters": ["su"]}, "only some"),
            ({"filters": ["axes"], "cases": [CASE, CASE | {"group": "axes"}]}, "only some"),
            ({"cases_left": 1}, "cut short"),
            ({"cases": [CASE, wrong]}, "wrong or untimed in: max"),
        ]:
            done, page = self.publish(**changes)
            self.assertEqual((done.returncode, page), (1, PAGE))
            self.assertIn(words, done.stderr)
