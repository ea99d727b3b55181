"""Loads the compiled module, after the CUDA runtime that it needs."""

import ctypes
import importlib
from importlib.util import find_spec
from pathlib import Path

CUDA_RUNTIME = "lib/libcudart.so.13"


def in_nvidia_wheels(name: str) -> Path | None:
    """A file of the CUDA toolkit, if one of NVIDIA's wheels has brought it."""
    package = find_spec("nvidia")
    folders = (package and package.submodule_search_locations) or []
    return next((file for one in folders if (file := Path(one, "cu13", name)).exists()), None)


if runtime := in_nvidia_wheels(CUDA_RUNTIME):
    ctypes.CDLL(str(runtime))

core = importlib.import_module("lanewise._core")
VERSION: str = core.version
