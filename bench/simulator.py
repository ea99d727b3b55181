"""The simulator's speed beside Oclgrind's, each with its checks on, and its peak memory."""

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
DEVICE_MIB = 256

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


def race_oclgrind() -> None:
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


def peak_mib(*arguments: str) -> float:
    """Of the largest process that the command starts."""
    command = (str(LANEWISE), "check", "smooth_in_place.cu", "--", *arguments)
    process = subprocess.Popen(command, cwd=HERE, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit("the memory benchmark's program was not found clean")
    return usage.ru_maxrss / 1024


def measure_memory() -> None:
    peak_mib("words", "1")  # compiles
    for items, factor in (("words", 8), ("bytes", 32)):
        peak = peak_mib(items, str(DEVICE_MIB))
        bound = 256 + factor * DEVICE_MIB
        print(f"{DEVICE_MIB} MiB of {items}: {peak:.0f} MiB at the peak; the bound is {bound}")


if __name__ == "__main__":
    race_oclgrind()
    measure_memory()
