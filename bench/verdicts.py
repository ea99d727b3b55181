"""How often `lanewise compare` raises a false alarm, and how often it finds a 5% slowdown."""

import json
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from tables import deliver, parser_with_json_flag

HERE = Path(__file__).resolve().parent
WANTED_US = 100
SLOWDOWN = 0.05
BLOCK_ROWS = 8


def compare(command: Path, rows: float, extra_rows: float) -> Any:
    sizes = [str(round(count / BLOCK_ROWS) * BLOCK_ROWS) for count in (rows, extra_rows)]
    with tempfile.NamedTemporaryFile(suffix=".json") as report:
        arguments = [
            str(command),
            "compare",
            str(HERE / "verdicts.cu"),
            "--json",
            report.name,
            "--",
        ]
        subprocess.run([*arguments, *sizes], capture_output=True, check=True)
        return json.loads(Path(report.name).read_text())


def baseline_us(report: Any) -> float:
    if report["kernels"][0]["cold"] is None:
        raise SystemExit("this needs a GPU")
    return float(report["kernels"][0]["cold"]["median_us"])


def time_ratio(pair: Any) -> float:
    return 1 / float(pair["speedup"]["estimate"])


def main() -> None:
    parser = parser_with_json_flag(__doc__)
    parser.add_argument("--command", type=Path, default=HERE.parent / "build/bin/lanewise")
    parser.add_argument("--runs", type=int, default=100)
    options = parser.parse_args()

    rows, extra_share = 4096.0, SLOWDOWN
    for _ in range(3):  # sizes both the kernel and the slowdown for this GPU
        report = compare(options.command, rows, rows * extra_share)
        rows *= WANTED_US / baseline_us(report)
        extra_share *= SLOWDOWN / (time_ratio(report["pairs"][1]) - 1)

    reports = [compare(options.command, rows, rows * extra_share) for _ in range(options.runs)]
    typical_us = statistics.median(map(baseline_us, reports))
    print(f"{options.runs} runs; the kernel takes {typical_us:.1f} us")
    candidates = []
    for position, name in enumerate(("The twin", "The slowed copy")):
        pairs = [report["pairs"][position] for report in reports]
        verdicts = [pair["verdict"] for pair in pairs]
        candidates.append(
            {"name": name, "time_ratios": list(map(time_ratio, pairs)), "verdicts": verdicts}
        )
    gpu = reports[0]["gpu"]
    deliver({"benchmark": "verdicts", "gpu": gpu, "candidates": candidates}, options.json)


if __name__ == "__main__":
    main()
