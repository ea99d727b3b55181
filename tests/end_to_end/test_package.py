"""Builds and runs the examples outside the tree, against an installed and a fetched Lanewise."""

import math
import os
import random
import re
import shutil
import subprocess
import textwrap
import unittest
from pathlib import Path

from running import ROOT, class_folder, git_url_of_the_working_tree, run

CMAKE = os.environ["CMAKE"]


class FetchedProject(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = class_folder(cls)
        source = shutil.copytree(ROOT / "examples", cls.folder / "examples") / "fetched"
        url = git_url_of_the_working_tree(cls.folder)
        cls.configure = [CMAKE, "-S", source, "-GNinja", f"-DLANEWISE_URL={url}"]
        run(*cls.configure, "-B", cls.folder / "build")

    def test_the_library_is_optimised_with_no_build_type(self):
        commands = run(CMAKE, "--build", self.folder / "build", "--", "-t", "commands")
        self.assertRegex(commands, "-O3 .*/src/reduce/cpu.cpp")
        self.assertRegex(commands, "-O3 .*/src/reduce/gpu.cu")

    def test_plain_cpp_example(self):
        # With the tree's flags, and the build placed as in the tree, ccache has most objects.
        clone = self.folder / "build" / "_deps" / "lanewise-src"
        alike = ["-DCMAKE_BUILD_TYPE=Release", "-D" + os.environ["SKBUILD_CMAKE_DEFINE"]]
        built = clone / "build"
        run(*self.configure, "-B", built, f"-DFETCHCONTENT_SOURCE_DIR_LANEWISE={clone}", *alike)
        run(CMAKE, "--build", built, env=os.environ | {"CCACHE_BASEDIR": str(self.folder)})
        self.assertEqual(run(built / "rows"), "15 24\n")


class InstalledPackage(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = class_folder(cls)
        run(CMAKE, "--install", os.environ["LANEWISE_BUILD"], "--prefix", cls.folder / "staged")
        cls.prefix = (cls.folder / "staged").rename(cls.folder / "moved prefix")
        source = shutil.copytree(ROOT / "examples", cls.folder / "examples")
        cls.built = cls.folder / "build"
        run(CMAKE, "-S", source, "-B", cls.built, f"-DCMAKE_PREFIX_PATH={cls.prefix}")
        run(CMAKE, "--build", cls.built, "--parallel", "2")

    def test_the_command_runs_from_the_prefix(self):
        self.assertRegex(run(self.prefix / "bin" / "lanewise", "--version"), r"^lanewise \d")

    def test_plain_cpp_example(self):
        self.assertEqual(run(self.built / "rows"), "15 24\n")

    def test_gpu_examples_on_the_simulator(self):
        for example, printed in [
            ("stream_segments", "7.5 0 30\n"),
            ("tutorial", "The first row's sum is 32640.\n"),
        ]:
            command = (self.prefix / "bin" / "lanewise", "check", self.built / example)
            done = subprocess.run(command, capture_output=True, text=True, check=True)
            self.assertEqual(done.stdout, printed)
            self.assertNotIn("never launched", done.stderr)  # the library's kernels are not noted

    def test_a_project_runs_its_own_tests_on_the_simulator(self):
        source, built = self.folder / "examples" / "checked", self.folder / "checked build"
        run(CMAKE, "-S", source, "-B", built, "-GNinja", f"-DCMAKE_PREFIX_PATH={self.prefix}")

        def build_and_test():
            run(CMAKE, "--build", built, "--target", "smooth_test_checked")
            ctest = [Path(CMAKE).with_name("ctest"), "--test-dir", built, "-L", "lanewise", "-V"]
            return subprocess.run(ctest, capture_output=True, text=True, check=False).stdout

        printed = build_and_test()
        self.assertIn("0 tests failed out of 2", printed)
        self.assertIn("no faults found in this run of 1 kernel.", printed)
        self.assertIn("no kernel was launched, so none was checked.", printed)

        # Only instrumented host code shows that the result is read too soon.
        kernels = source / "smooth.cu"
        kernels.write_text(kernels.read_text().replace("require(cudaDeviceSynchronize());", ""))
        printed = build_and_test()
        self.assertIn("1 tests failed out of 2", printed)
        self.assertRegex(printed, r"(?s)race: .* in the test Smooth\.AveragesNeighbours\n")

    def test_any_number_of_mpi_ranks_gets_the_correctly_rounded_sum(self):
        expected = math.fsum(math.ldexp((i % 2001 - 1000) / 7, i % 61) for i in range(300_000))
        mpirun = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,tcp"]
        for layer in ("btl", "oob"):
            mpirun += ["--mca", f"{layer}_tcp_if_include", "lo"]
        for ranks in ("1", "2", "3", "7"):
            printed = run(*mpirun, "--mca", "plm", "isolated", "-n", ranks, self.built / "ranks")
            self.assertEqual(float.fromhex(printed), expected, ranks)

    def test_photo_example_matches_a_plain_reference(self):
        width, height = 37, 11
        greys = random.Random(1).choices(range(256), k=width * height)
        photo, result = self.folder / "in put.pgm", self.folder / "out.png"
        photo.write_bytes(b"P5 %d %d 255\n" % (width, height) + bytes(greys))
        sums = [sum(min(max(3 * grey - 255 * c, 0), 255) for grey in greys) for c in range(3)]
        printed = run(self.built / "photo", photo, result)
        self.assertIn("CPU: red {}, green {}, blue {}\n".format(*sums), printed)
        self.assertTrue(result.read_bytes().startswith(b"\x89PNG"))

    def test_photo_example_names_a_file_that_is_no_image(self):
        with self.assertRaisesRegex(AssertionError, "cannot read .*LICENSE"):
            run(self.built / "photo", ROOT / "LICENSE")

    def test_the_documents_quote_the_examples(self):
        sources = [path.read_text() for path in (ROOT / "examples").rglob("*.c*")]
        pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
        quoted = [
            snippet
            for page in pages
            for snippet in re.findall(r"```cpp\n(.*?)```", page.read_text(), re.DOTALL)
        ]
        self.assertGreater(len(quoted), 0)
        for snippet in quoted:
            forms = (snippet, textwrap.indent(snippet, "  "))
            self.assertTrue(any(form in text for form in forms for text in sources), snippet)
