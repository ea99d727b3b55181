"""Runs the built command with no GPU, and with a build cache of its own."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COMMAND = Path(os.environ["LANEWISE_BUILD"], "bin", "lanewise")


class InAFolder(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.report = self.folder / "a report.json"

    def lanewise(self, *arguments, stdin="", **environment):
        settings = {"CUDA_VISIBLE_DEVICES": "", "XDG_CACHE_HOME": str(self.folder / "cache")}
        return subprocess.run(
            [COMMAND, *arguments],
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
