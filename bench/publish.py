"""Writes benchmark results into the manual: the tables, and for the main GPU the charts.

In the page, `<!-- whole, H100 -->` opens the place for the section `whole` of a report from a
machine with H100 in its name, and `<!-- end -->` closes it. All other text stays as it is.
"""

import argparse
import importlib.util
import json
import re
from pathlib import Path
from typing import Any

from tables import cases_without_a_time, sections_of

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


def why_not_publishable(report: Any) -> str | None:
    if "benchmark" not in report:
        return "it is not a benchmark's report"
    if report.get("cases_left"):
        return "the run was cut short"
    groups = {case["group"] for case in report.get("cases", [])}
    if report.get("filters") and set(report["filters"]) != groups:
        return "it has only some cases of a group; run whole groups"
    if unjudged := cases_without_a_time(report):
        return f"Lanewise was wrong or untimed in: {'; '.join(unjudged)}"
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", type=Path, nargs="+", help="from any benchmark's --json")
    parser.add_argument("--page", type=Path, default=PAGE)
    options = parser.parse_args()
    page = options.page.read_text()
    for path in options.reports:
        report = json.loads(path.read_text())
        if why := why_not_publishable(report):
            raise SystemExit(f"cannot publish {path}: {why}")
        page, written = with_figures(page, report)
        if not written:
            raise SystemExit(f"{options.page} has no place for {path}, from {machine_of(report)}")
        if CHARTED_GPU in machine_of(report) and report.get("filters") == []:
            if not importlib.util.find_spec("matplotlib"):
                raise SystemExit("the charts must match the tables, so install matplotlib")
            importlib.import_module("charts").draw(report, options.page.parent)
        print(f"{path}: {', '.join(written)}")
    options.page.write_text(page)


if __name__ == "__main__":
    main()
