"""The simulator's speed beside Oclgrind's, each with its checks on, and its peak memory."""

import json
import os
import re
import resource
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from tables import deliver, parser_with_json_flag

HERE = Path(__file__).resolve().parent
LANEWISE = HERE.parent / "build" / "bin" / "lanewise"
RUNS = 5
DEVICE_MIB = 256
EXECUTOR_KERNELS = ("add", "product", "histogram")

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


def race_oclgrind() -> dict[str, Any]:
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
    return {"seconds": ours, "thread_instructions": instructions, "oclgrind_seconds": theirs}


def peak_mib(*arguments: str) -> float:
    """Of the largest process that the command starts."""
    command = (str(LANEWISE), "check", "smooth_in_place.cu", "--", *arguments)
    process = subprocess.Popen(command, cwd=HERE, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit("the memory benchmark's program was not found clean")
    return usage.ru_maxrss / 1024


def measure_memory() -> list[Any]:
    peak_mib("words", "1")  # compiles
    return [
        {"items": items, "device_mib": DEVICE_MIB, "peak_mib": peak_mib(items, str(DEVICE_MIB))}
        for items in ("words", "bytes")
    ]


def instructions_per_cpu_second(command: Path, kernel: str) -> float:
    """On one core, with start-up included."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        core = str(min(os.sched_getaffinity(0)))
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        timed(
            "taskset", "-c", core, command, "check", "executor.cu", "--json", report, "--", kernel
        )
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        return float(json.loads(report.read_text())["thread_instructions"] / seconds)


def measure_executor(others: list[Path]) -> list[Any]:
    """The commands take turns, and the first turn of each may compile."""
    commands = [LANEWISE, *(other.resolve() for other in others)]
    versions = [timed(command, "--version")[1].strip() for command in commands]
    names = ["This version", *versions[1:]]
    results = []
    for kernel in EXECUTOR_KERNELS:
        turns = [
            [instructions_per_cpu_second(command, kernel) for command in commands]
            for _ in range(RUNS + 1)
        ]
        rates = map(statistics.median, zip(*turns[1:], strict=True))
        results.append({"kernel": kernel, "rates": dict(zip(names, rates, strict=True))})
    return results


def main() -> None:
    parser = parser_with_json_flag(__doc__)
    parser.add_argument(
        "--beside", type=Path, action="append", default=[], help="another build's lanewise command"
    )
    options = parser.parse_args()
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    machine = {"cpu": next(iter(models), "a CPU"), "threads": len(os.sched_getaffinity(0))}
    report = {"benchmark": "simulator", **machine, **race_oclgrind(), "memory": measure_memory()}
    report["executor"] = measure_executor(options.beside)
    deliver(report, options.json)


if __name__ == "__main__":
    main()
