"""Runs the benchmark's module, and answers its requests for the peers that live in Python."""

import ctypes
import json
import os
import signal
import sys
from collections.abc import Callable
from typing import Any

from frameworks import ON_CPU, ON_GPU, Array, Call, Framework, Way
from tables import all_tables

# How far a peer that rounds at each addition may be off, summed over the output, as a share of it.
ALLOWED_ERROR = {"float32": 1e-3, "bfloat16": 0.1}


def require_near(found: Array, exact: Array, type: str) -> None:
    error = float(abs(found - exact).sum()) / float(abs(exact).sum())
    if not error <= ALLOWED_ERROR[type]:  # so that NaN fails
        raise ArithmeticError(f"the output is off by {error:.2%}")


class Answers:
    def __init__(self) -> None:
        self.latest = ctypes.create_string_buffer(0)
        self.frameworks: dict[str, Framework] = {}
        self.entered: dict[str, tuple[Framework, Way]] = {}  # by peer, for the current case
        self.prepared: dict[bytes, Callable[[], object]] = {}  # by request, for the current case

    def __call__(self, text: bytes) -> int | None:
        try:
            if text in self.prepared:
                self.prepared[text]()
                return None
            request = json.loads(text)
            if request["ask"] == "run":
                self.prepared[text] = self.prepare(request)
                return self(text)
            answer = {"result": getattr(self, request["ask"])(request)}
        except Exception as failure:  # it cannot cross into C++
            answer = {"error": f"{type(failure).__name__}: {failure}"}
        self.latest = ctypes.create_string_buffer(json.dumps(answer).encode())
        return ctypes.addressof(self.latest)

    def versions(self, request: Any) -> Any:
        found = []
        for name, kind in (ON_CPU if request["on_cpu"] else ON_GPU).items():
            try:
                self.frameworks[name] = kind()
                found.append((name, self.frameworks[name].version))
            except ImportError as failure:
                found.append((name, f"is left out: {failure}"))
        return found

    def peers(self, request: Any) -> Any:
        self.prepared.clear()
        for one in self.frameworks.values():
            one.use_threads(request["threads"])
        self.entered = {
            name + suffix: (one, way)
            for name, one in self.frameworks.items()
            for suffix, way in one.ways(request["operation"], request["type"]).items()
        }
        return list(self.entered)

    def tables(self, request: Any) -> str:
        return all_tables(request["report"])

    def prepare(self, request: Any) -> Callable[[], object]:
        framework, way = self.entered[request["peer"]]
        framework.use_stream(request["stream"])
        arrays = [framework.array(**described) for described in request["arrays"]]
        axis = [] if request["axis"] is None else [request["axis"]]
        call: Call = way(*arrays, *axis)

        def call_and_store() -> None:
            found = call().reshape(arrays[-1].shape)
            if request["exact"]:  # the engine compares bits, so nearness is judged here
                exact = framework.array(**request["exact"])
                require_near(found, exact, request["exact"]["type"])
                found = exact
            arrays[-1][...] = found

        # A peer that can only return a new array is not made to pay for copying it.
        return call if request["timed"] else call_and_store


def main() -> int:
    module, *arguments = sys.argv[1:]
    words = [os.fsencode(word) for word in ("./dev bench", *arguments)]
    channel = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_char_p)(Answers())
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    argv = (ctypes.c_char_p * len(words))(*words)
    return int(ctypes.CDLL(module).lanewise_bench(len(words), argv, channel))


if __name__ == "__main__":
    sys.exit(main())
