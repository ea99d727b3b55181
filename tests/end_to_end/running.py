"""Runs the built command with no GPU, and with a build cache of its own."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COMMAND = Path(os.environ["LANEWISE_BUILD"], "bin", "lanewise")


def run(*command, **options):
    """Any command that must succeed. Returns its output."""
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    if done.returncode != 0:
        raise AssertionError(f"{command} exited {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def class_folder(case):
    folder = tempfile.TemporaryDirectory()
    case.addClassCleanup(folder.cleanup)
    return Path(folder.name)


def git_url_of_the_working_tree(folder):
    """A new repository, so that changes not yet committed are tested too."""
    git = ["git", "--git-dir", folder / "lanewise.git", "--work-tree", ROOT]
    run("git", "init", "--bare", "--initial-branch=main", folder / "lanewise.git")
    run(*git, "add", ROOT)
    run(*git, "-c", "user.name=test", "-c", "user.email=", "commit", "--no-gpg-sign", "-m", "test")
    return (folder / "lanewise.git").as_uri()


class InAFolder(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.report = self.folder / "a report.json"

    def lanewise(self, *arguments, stdin="", command=COMMAND, **environment):
        settings = {"CUDA_VISIBLE_DEVICES": "", "XDG_CACHE_HOME": str(self.folder / "cache")}
        return subprocess.run(
            [command, *arguments],
            env=os.environ | settings | environment,
            cwd=self.folder,
            input=stdin,
            capture_output=True,
            text=True,
            check=False,
        )

    def check(self, *arguments, **options):
        """Returns the finished process and its report."""
        done = self.lanewise("check", "--json", self.report, *arguments, **options)
        return done, json.loads(self.report.read_text())
