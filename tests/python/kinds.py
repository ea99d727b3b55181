"""Each kind of array that the package takes, made from NumPy's and turned back."""

import importlib
import os

import numpy as np
import pytest

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

FLOATS = ["float16", "float32", "float64"]
NUMBERS = ["bool", *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)), *FLOATS]


def need(module):
    """Skips without it, unless FRAMEWORKS says that it should be there."""
    if module in os.environ.get("FRAMEWORKS", ""):
        return importlib.import_module(module)
    return pytest.importorskip(module)


def need_gpu(is_there):
    if not is_there:
        (pytest.fail if os.environ.get("LANEWISE_TEST_GPU") else pytest.skip)("there is no GPU")


class NumPy:
    dtypes = NUMBERS
    is_mutable = True
    has_negative_strides = True

    def __init__(self):
        self.module = np

    def of(self, values):
        return np.array(values)

    def back(self, array):
        assert isinstance(array, np.ndarray | np.generic)
        return array

    def permuted(self, array, axes):
        return array.transpose(axes)

    def result_dtype(self, numpys, is_sum):
        return numpys


class CuPy(NumPy):
    def __init__(self):
        self.module = need("cupy")
        need_gpu(self.module.is_available())

    def of(self, values):
        return self.module.array(values)

    def back(self, array):
        assert isinstance(array, self.module.ndarray)
        return array.get()


class PyTorch(NumPy):
    has_negative_strides = False

    def __init__(self, device):
        self.module, self.device = need("torch"), device
        need_gpu(device == "cpu" or self.module.cuda.is_available())

    def of(self, values):
        return self.module.from_numpy(np.array(values)).to(self.device)

    def back(self, array):
        assert array.device.type == self.device
        return array.cpu().numpy()

    def permuted(self, array, axes):
        return array.permute(axes)

    def result_dtype(self, numpys, is_sum):
        return np.dtype("int64") if is_sum and numpys.kind == "u" else numpys


class Jax(NumPy):
    dtypes = tuple(name for name in NUMBERS if not name.endswith("64"))
    is_mutable = False

    def __init__(self, platform):
        self.jax = need("jax")
        self.module = self.jax.numpy
        need_gpu(platform in ("cpu", self.jax.default_backend()))
        self.device = self.jax.devices(platform)[0]

    def of(self, values):
        return self.jax.device_put(np.array(values), self.device)

    def back(self, array):
        assert array.devices() == {self.device}
        return np.asarray(array)

    def result_dtype(self, numpys, is_sum):
        return self.jax.dtypes.canonicalize_dtype(numpys)


MAKERS = {
    "numpy": NumPy,
    "torch": lambda: PyTorch("cpu"),
    "jax": lambda: Jax("cpu"),
    "torch_gpu": lambda: PyTorch("cuda"),
    "cupy_gpu": CuPy,
    "jax_gpu": lambda: Jax("gpu"),
}


def assert_same(kind, got, expected, is_sum=False):
    got, expected = kind.back(got), np.asarray(expected)
    dtype = kind.result_dtype(expected.dtype, is_sum)
    np.testing.assert_array_equal(np.asarray(got), expected.astype(dtype), strict=True)
