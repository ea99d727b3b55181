"""Runs the formatters and linters. Any finding fails. `./dev lint [FILE...]` sets it up."""

import json
import os
import re
import shlex
import subprocess
import sys
import sysconfig
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TOOLS = Path(sys.executable).parent


def project_files(*patterns: str) -> list[str]:
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", *patterns]
    names = subprocess.check_output(listing, cwd=ROOT, text=True).split("\0")
    wanted = sys.argv[1:] or names
    return [name for name in names if name in wanted and (ROOT / name).is_file()]


def preprocessor_flags() -> dict[str, list[str]]:
    """Each built file's include folders and macros. Its other flags may be nvcc's own."""
    flags: dict[str, list[str]] = {}
    for entry in json.loads((ROOT / "build" / "compile_commands.json").read_text()):
        kept = flags[entry["file"]] = []
        for word in shlex.split(entry["command"]):
            if word.startswith("-I") and ".tools" in word:
                kept.append("-isystem" + word.removeprefix("-I"))
            elif word.startswith(("-I", "-D")):
                kept.append(word)
    return flags


def compiled_files(sources: list[str], built: Iterable[str]) -> list[str]:
    """The sources, or the files that join them by folder, which are far quicker to read."""
    joined_by = {
        source: file
        for file in built
        if Path(file).parent.name == "Unity"
        for source in re.findall(r'#include "(.*)"', Path(file).read_text())
    }
    return list(dict.fromkeys(joined_by.get(str(ROOT / name), name) for name in sources))


def tidy_command(name: str, known_flags: dict[str, list[str]]) -> list[str]:
    toolkit = Path(os.environ["CUDACXX"]).resolve().parents[1]
    flags = known_flags.get(
        str(ROOT / name), [f"-I{ROOT}/{part}" for part in ("include", "src", ".")]
    )
    folders = [toolkit / "include", toolkit / "include" / "cccl", Path("/usr/include/stb")]
    folders += Path("/usr/lib").glob("*/openmpi/include")
    if name.startswith("python/"):  # pip builds these, so the build has no flags for them
        folders += [Path(sysconfig.get_path("include")), *TOOLS.glob("../lib/*/*/nanobind/include")]
        flags = [*flags, '-DLANEWISE_VERSION=""']
    flags = [*flags, "-std=c++20", *(f"-isystem{folder}" for folder in folders)]
    flags.append("-DHWY_COMPILE_ONLY_STATIC")  # or each file would be read once for each target
    if name.endswith(".cu"):
        flags += ["-xcuda", f"--cuda-path={toolkit}", "--cuda-host-only", "-nocudalib"]
        flags = [f"-isystem{ROOT}/build/lint", "-Wno-unknown-cuda-version", *flags]
    return ["clang-tidy-22", "--quiet", name, "--", *flags]


def passes(command: list[str]) -> bool:
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        print(f"{shlex.join(command[:3])}:\n{done.stdout}{done.stderr}", flush=True)
    return done.returncode == 0


def main() -> int:
    # Clang includes this cuRAND header in all CUDA code, though a toolkit need not have cuRAND.
    # It is also the place for the intrinsics that Clang's headers lack.
    stand_in = ROOT / "build" / "lint" / "curand_mtgp32_kernel.h"
    stand_in.parent.mkdir(exist_ok=True)
    stand_in.write_text(
        "template <class T> __device__ void __stcs(T*, T);\n"
        "template <class T> __device__ T __ldcs(const T*);\n"
        "template <class T> __device__ T __ldcg(const T*);\n"
    )

    known_flags = preprocessor_flags()
    compiled = compiled_files(project_files("*.cu", "*.cpp"), known_flags)
    commands = [tidy_command(name, known_flags) for name in compiled]
    if cpp_files := project_files("*.cu", "*.cuh", "*.cpp", "*.hpp"):
        commands.insert(0, ["clang-format-22", "--dry-run", "--Werror", *cpp_files])
    if python_files := project_files("*.py", "*.pyi"):
        commands.insert(0, [str(TOOLS / "ruff"), "check", *python_files])
        commands.insert(0, [str(TOOLS / "ruff"), "format", "--diff", *python_files])
    # The stubs stand for __init__.py, and the tests check that they match it.
    if python_source := project_files("*.py", "*.pyi", ":!tests", ":!python/lanewise/__init__.py"):
        commands.insert(0, [str(TOOLS / "mypy"), *python_source])
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = list(pool.map(passes, commands)).count(False)
    print(f"lint: {failures} of {len(commands)} checks failed")
    return int(failures > 0 or not commands)


if __name__ == "__main__":
    sys.exit(main())
