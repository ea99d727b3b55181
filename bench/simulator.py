"""Races `lanewise check` against Oclgrind on a tree sum, each with its race and value checks on."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
LANEWISE = HERE.parent / "build" / "bin" / "lanewise"
RUNS = 5

LAUNCH = """tree_sum.cl
tree_sum
262144 1 1
256 1 1
<size=1048576 int fill=1>
<size=4096 int noinit dump>
"""


def timed(*command: str | Path) -> tuple[float, str]:
    start = time.perf_counter()
    done = subprocess.run(command, cwd=HERE, capture_output=True, text=True, check=True)
    return time.perf_counter() - start, done.stdout


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        report, launch = Path(folder, "report.json"), Path(folder, "tree_sum.sim")
        launch.write_text(LAUNCH)
        check = (LANEWISE, "check", "tree_sum.cu", "--json", report)
        timed(*check)  # compiles
        ours = statistics.median(timed(*check)[0] for _ in range(RUNS))
        instructions = json.loads(report.read_text())["thread_instructions"]
        theirs, sums = timed("oclgrind-kernel", "--data-races", "--uninitialized", launch)
    if sums.count("= 256\n") != 1024:
        raise SystemExit("Oclgrind's sums are wrong")
    print(f"{len(os.sched_getaffinity(0))} cores")
    print(f"Lanewise {ours:.3f} s, {instructions / ours:.2e} thread-instructions a second")
    print(f"Oclgrind {theirs:.1f} s, {theirs / ours:.0f} times as long")


if __name__ == "__main__":
    main()
