"""`lanewise check` builds a program as nvcc would, and again whenever the result could differ."""

from running import InAFolder

# The C library reads _FILE_OFFSET_BITS once, when nvcc's own headers first include it.
SHOW = """#include <cstdio>
#include <value.h>
#ifndef EXTRA
#define EXTRA 0
#endif
#if defined(_FILE_OFFSET_BITS) && !defined(__USE_FILE_OFFSET64)
#error the macro came too late
#endif
__global__ void show() {
#ifdef __CUDA_ARCH__
  printf("%d %d %d ", VALUE, EXTRA, __CUDA_ARCH__);
#endif
}
int main() {
  show<<<1, 1>>>();
  cudaDeviceSynchronize();
  cudaDeviceProp device;
  cudaGetDeviceProperties(&device, 0);
  printf("%d.%d %s", device.major, device.minor, __FILE__);
}
"""


class Builds(InAFolder):
    def setUp(self):
        super().setUp()
        self.write("my show.cu", SHOW)
        self.write("second/value.h", "#define VALUE 2\n")

    def shown(self, *flags, **environment):
        """What the program prints, and whether it had to be compiled."""
        done, _ = self.check("my show.cu", "-I", "first", "-I", "second", *flags, **environment)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout, "compiling" in done.stderr

    def test_a_build_is_reused_only_while_it_would_be_the_same(self):
        self.assertEqual(self.shown(), ("2 0 900 9.0 my show.cu", True))
        self.assertEqual(self.shown("--arch", "90"), ("2 0 900 9.0 my show.cu", False))
        self.write("first/value.h", "#define VALUE 1\n")
        self.assertEqual(self.shown(), ("1 0 900 9.0 my show.cu", True))
        (program,) = self.cache.glob("lanewise/*/program")
        program.unlink()
        self.assertEqual(self.shown(), ("1 0 900 9.0 my show.cu", True))
        self.assertEqual(self.shown(NVCC_APPEND_FLAGS="-DEXTRA=7")[0], "1 7 900 9.0 my show.cu")

    def test_the_architecture_and_early_macros_reach_the_program(self):
        shown, _ = self.shown("--arch", "sm_86", "-D", "_FILE_OFFSET_BITS=64")
        self.assertEqual(shown, "2 0 860 8.6 my show.cu")

    def test_trouble_with_the_cache_is_not_blamed_on_the_program(self):
        full = self.write("nvcc", "#!/bin/sh\necho 'a.ii:1: error: No space left on device'; false")
        full.chmod(0o755)
        for environment, words in [
            ({"CUDACXX": str(full)}, "no space left to build in"),
            ({"XDG_CACHE_HOME": str(full)}, "Not a directory; set XDG_CACHE_HOME"),
        ]:
            with self.subTest(words):
                done, report = self.check("my show.cu", **environment)
                self.assertEqual(done.returncode, 2)
                self.assertIn(words, report["error"])
