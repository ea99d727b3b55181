"""Writes benchmark results into the manual: the tables, and for the main GPU the charts.

In the page, `<!-- whole, H100 -->` opens the place for the section `whole` of a report from a
machine with H100 in its name, and `<!-- end -->` closes it. All other text stays as it is.
"""

import argparse
import importlib
import json
import re
from pathlib import Path
from typing import Any

from tables import sections_of

PAGE = Path(__file__).resolve().parents[1] / "docs" / "benchmarks.md"
PLACE = re.compile(
    r"<!-- (?P<section>[^,\n]+), (?P<machine>[^\n]+) -->\n.*?<!-- end -->", re.DOTALL
)
CHARTED_GPU = "H100"


def machine_of(report: Any) -> str:
    """A GPU's name, or else as in `2 threads`."""
    if report["benchmark"] not in ("cpu", "simulator"):
        return str(report["gpu"])
    return f"{report['threads']} threads"


def with_figures(page: str, report: Any) -> tuple[str, list[str]]:
    """The new page, and the sections that were written into it."""
    sections, written = sections_of(report), []

    def fill(place: re.Match[str]) -> str:
        section, machine = place["section"], place["machine"]
        if section not in sections or not re.search(
            rf"\b{re.escape(machine)}\b", machine_of(report)
        ):
            return place[0]
        written.append(section)
        return f"<!-- {section}, {machine} -->\n{sections[section]}\n<!-- end -->"

    return PLACE.sub(fill, page), written


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", type=Path, nargs="+", help="from any benchmark's --json")
    parser.add_argument("--page", type=Path, default=PAGE)
    options = parser.parse_args()
    page = options.page.read_text()
    charted = []
    for path in options.reports:
        report = json.loads(path.read_text())
        if "benchmark" not in report:
            raise SystemExit(f"{path} is not a benchmark's report")
        if report.get("filters") and not set(report["filters"]) <= {
            c["group"] for c in report["cases"]
        }:
            raise SystemExit(f"{path} has only some cases of a group; run whole groups to publish")
        page, written = with_figures(page, report)
        if not written:
            raise SystemExit(f"{options.page} has no place for {path}, from {machine_of(report)}")
        print(f"{path}: {', '.join(written)}")
        has_sizes = any(case["group"] == "sizes" for case in report.get("cases", []))
        if has_sizes and "score" in written and CHARTED_GPU in machine_of(report):
            charted.append(report)
    for report in charted:
        importlib.import_module("charts").draw(report, options.page.parent)  # needs matplotlib
    options.page.write_text(page)


if __name__ == "__main__":
    main()
