"""Uses every subcommand, flag, exit code and JSON field of release 0.1.0.

It runs the `lanewise` that is on the path, with no GPU. Only a wrong kernel of our own can make
`study` exit with 1, so that is left out.
"""

import json
import os
import subprocess
from pathlib import Path
from types import NoneType

import pytest

HERE = Path(__file__).parent
PROGRAM = (HERE / "kernels.cu", "-I", HERE, "-D", "ITEMS=32")
LIMITS = ("--memory=64", "--max-ptx=8", "--max-steps=99999", "--timeout=200", "--host-timeout=99")

# A form is a type, a dict of forms, a list of one form, or a tuple of alternatives.
NUMBER = (int, float)
TEXT_OR_NULL = (str, NoneType)
COUNTS = dict.fromkeys(
    [
        *("warp_instructions", "thread_instructions", "branches", "divergent_branches"),
        *("global_requests", "global_sectors", "shared_requests", "bank_conflicts"),
    ],
    int,
)
SPEEDUP = {"estimate": NUMBER, "low": NUMBER, "high": (NUMBER, NoneType)}
TIMING = {
    "clock": str,
    "median_us": NUMBER,
    "gb_per_s": NUMBER,
    "share_of_ceiling": (NUMBER, NoneType),
    "samples_us": [NUMBER],
}
VARIANT = {
    **dict.fromkeys(["name", "processor", "status"], str),
    **dict.fromkeys(["fault", "message", "verdict"], TEXT_OR_NULL),
    "timing": (TIMING, NoneType),
    "speedup": (SPEEDUP, NoneType),
    "counts": (COUNTS, NoneType),
}
TABLE = {
    **dict.fromkeys(["title", "baseline", "conclusion"], str),
    **dict.fromkeys(["items", "bytes", "awkward_setups"], int),
    "simulated_items": (int, NoneType),
    "variants": [VARIANT],
    "ceilings": [{"name": str, "processor": str, "timing": TIMING}],
}
STUDY_REPORT = {
    **dict.fromkeys(["version", "cuda", "cpu", "cache"], str),
    "gpu": TEXT_OR_NULL,
    "simulated": bool,
    "studies": [{"name": str, "managed": bool, "tables": [TABLE]}],
}
LOCATION = {"file": str, "line": int, "role": str}
FINDING = {
    **dict.fromkeys(["kind", "message", "kernel"], str),
    "block": [int],
    "thread": [int],
    "count": int,
    "locations": [LOCATION],
    "buffer": {"name": str, "bytes": int, "allocated": LOCATION, "freed": LOCATION},
}
CHECK_REPORT = {
    "version": str,
    "findings": [FINDING],
    "notes": [{"message": str, "location": (LOCATION, NoneType)}],
    "error": TEXT_OR_NULL,
    "thread_instructions": int,
    "profile": ([{"file": str, "line": int, "counts": COUNTS}], NoneType),
}
PAIR = {
    **dict.fromkeys(["baseline", "candidate", "outputs", "verdict", "paired_because"], str),
    "speedup": (SPEEDUP, NoneType),
    "warm": ({"verdict": str, "speedup": (SPEEDUP, NoneType)}, NoneType),
    "difference": (
        {"kernel": str, "fault": str, "message": str, "items": int, "next": [str]},
        NoneType,
    ),
    "same_machine_code": (bool, NoneType),
}
KERNEL = {
    **dict.fromkeys(["name", "role", "file"], str),
    **dict.fromkeys(["line", "registers", "spilled_bytes", "shared_bytes", "bytes"], int),
    **dict.fromkeys(["changes_between_runs", "too_short"], bool),
    "grid": [int],
    "block": [int],
    "occupancy": (NUMBER, NoneType),
    "instructions": (int, NoneType),
    "fault": TEXT_OR_NULL,
    "cold": (TIMING, NoneType),
    "warm": (TIMING, NoneType),
    "counts": (COUNTS, NoneType),
}
COMPARE_REPORT = {
    "version": str,
    **dict.fromkeys(["gpu", "error"], TEXT_OR_NULL),
    **dict.fromkeys(["tolerance", "absolute_tolerance"], NUMBER),
    **dict.fromkeys(["set_up", "notes"], list),
    "pairs": [PAIR],
    "kernels": [KERNEL],
}


def departures(value, form, path="report"):
    """Where a value lacks its form. More fields are welcome; an empty list proves nothing."""
    if isinstance(form, tuple):
        return min((departures(value, one, path) for one in form), key=len)
    if isinstance(form, dict) and isinstance(value, dict):
        missing = [f"{path}.{name} is missing" for name in form if name not in value]
        present = (name for name in form if name in value)
        return missing + [
            found
            for name in present
            for found in departures(value[name], form[name], f"{path}.{name}")
        ]
    if isinstance(form, list) and isinstance(value, list) and value:
        return [found for item in value for found in departures(item, form[0], f"{path}[]")]
    return [] if type(value) is form else [f"{path} is {value!r}"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("command")


def lanewise(folder, subcommand, *arguments):
    """The exit code and the report."""
    report = folder / "report.json"
    report.unlink(missing_ok=True)
    done = subprocess.run(
        ["lanewise", subcommand, "--json", report, *arguments],
        env=os.environ | {"XDG_CACHE_HOME": str(folder), "CUDA_VISIBLE_DEVICES": ""},
        check=False,
    )
    written = json.loads(report.read_text())
    assert written["schema"] == 1
    return done.returncode, written


def test_help_version_and_bad_usage():
    assert subprocess.check_output(["lanewise", "--version"]).startswith(b"lanewise ")
    for subcommand in ([], ["study"], ["check"], ["compare"]):
        for flag, code in [("--help", 0), ("-h", 0), ("--nonsense", 2)]:
            assert subprocess.run(["lanewise", *subcommand, flag], check=False).returncode == code


def test_study(folder):
    flags = ("--size", "100", "--warm", "--html", folder / "study.html")
    code, report = lanewise(folder, "study", "aliasing", "--managed", *flags)
    assert (code, departures(report, STUDY_REPORT), report["cache"]) == (0, [], "warm")
    assert report["studies"][0]["managed"] is True
    assert (folder / "study.html").read_text().startswith("<!doctype html>")
    for name in ("divergence", "reverse", "shared-memory", "reduce"):
        done = subprocess.run(
            ["lanewise", "study", name, "--managed"], capture_output=True, check=False
        )
        assert (done.returncode, b"--managed applies to aliasing" in done.stderr) == (2, True)


def test_check(folder):
    code, report = lanewise(folder, "check", *PROGRAM, *LIMITS, "--profile", "--", "freed")
    assert (code, departures(report, CHECK_REPORT)) == (1, [])
    assert report["findings"][0]["kind"] == "use-after-free"
    assert report["profile"]
    code, report = lanewise(folder, "check", *PROGRAM, "--profile", "--", "sound")
    assert (code, report["findings"], report["error"]) == (0, [], None)
    code, report = lanewise(folder, "check", folder / "absent.cu")
    assert (code, type(report["error"])) == (2, str)


def test_compare(folder):
    flags = ("--tolerance=0.5", "--absolute-tolerance=2", "--time-limit=0.1", "--max-snapshot=9")
    page = ("--html", folder / "compare.html")
    code, report = lanewise(folder, "compare", *PROGRAM, *LIMITS, *flags, *page, "--", "wrong")
    assert (code, departures(report, COMPARE_REPORT)) == (1, [])
    assert [pair["outputs"] for pair in report["pairs"]] == ["agree", "differ"]
    assert report["pairs"][1]["verdict"] == "wrong"
    assert report["pairs"][1]["difference"]["fault"] == "wrong-value"
    assert (report["tolerance"], report["absolute_tolerance"]) == (0.5, 2)
    assert (folder / "compare.html").read_text().startswith("<!doctype html>")
    named = ("--kernels", "twice_fast,twice")
    code, report = lanewise(folder, "compare", *PROGRAM, *flags, *named, "--", "wrong")
    assert (code, report["pairs"][0]["baseline"]) == (0, "twice_fast")
    alone = ("--kernels", "twice,absent")
    code, report = lanewise(folder, "compare", *PROGRAM, *alone, "--", "sound")
    assert (code, type(report["error"])) == (2, str)
