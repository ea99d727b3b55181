"""Runs the benchmark's module, and answers its requests for the peers that live in Python."""

import ctypes
import functools
import json
import os
import signal
import sys
from typing import Any

from frameworks import Call, Framework, installed_frameworks


class Answers:
    def __init__(self) -> None:
        self.latest = ctypes.create_string_buffer(0)
        self.calls: dict[str, Call] = {}

    @functools.cached_property
    def frameworks(self) -> dict[str, Framework | str]:
        return installed_frameworks()

    def __call__(self, request: bytes) -> int:
        try:
            answer = {"result": self.answer(json.loads(request))}
        except Exception as failure:  # it cannot cross into C++
            answer = {"error": f"{type(failure).__name__}: {failure}"}
        self.latest = ctypes.create_string_buffer(json.dumps(answer).encode())
        return ctypes.addressof(self.latest)

    def answer(self, request: Any) -> Any:
        if request["ask"] == "versions":
            return [
                (name, one if isinstance(one, str) else one.version)
                for name, one in self.frameworks.items()
            ]
        if request["ask"] == "peers":  # a new case begins
            self.calls = {}
            return [
                name
                for name, one in self.frameworks.items()
                if not isinstance(one, str) and hasattr(one, request["operation"])
            ]
        name = request["peer"]
        framework = self.frameworks[name]
        assert not isinstance(framework, str)
        with framework.on_stream(request["stream"]):
            arrays = [framework.array(**described) for described in request["arrays"]]
            if name not in self.calls:
                axis = [] if request["axis"] is None else [request["axis"]]
                self.calls[name] = getattr(framework, request["operation"])(*arrays, *axis)
            result = self.calls[name]()
            # A peer that can only return a new array is not made to pay for copying it.
            if not request["timed"]:
                arrays[-1][...] = result.reshape(arrays[-1].shape)
        return None


def main() -> int:
    module, *arguments = sys.argv[1:]
    words = [os.fsencode(word) for word in ("./dev bench", *arguments)]
    channel = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_char_p)(Answers())
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    argv = (ctypes.c_char_p * len(words))(*words)
    return int(ctypes.CDLL(module).lanewise_bench(len(words), argv, channel))


if __name__ == "__main__":
    sys.exit(main())
