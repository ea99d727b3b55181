"""Times small calls from Python beside each framework's own, by the wall clock, in turns."""

import importlib
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import lanewise as lw
from tables import deliver, parser_with_json_flag

ITEMS, CALLS, ROUNDS = 1024, 200, 101

Call = Callable[[], Any]
Race = tuple[str, Call, Call]  # a name, our call, and the framework's


def races(module: Any, a: Any, indices: Any) -> list[Race]:
    return [
        ("sum", lambda: lw.sum(a), lambda: module.sum(a)),
        ("argmax", lambda: lw.argmax(a), lambda: module.argmax(a)),
        ("take", lambda: lw.take(a, indices, mode="wrap"), lambda: module.take(a, indices)),
    ]


def settings() -> Iterator[tuple[str, list[Race], Call]]:
    """Each with the call that waits for its device."""
    for name, where in (("numpy", "CPU"), ("torch", "CPU"), ("torch", "GPU"), ("cupy", "GPU")):
        try:
            module = importlib.import_module(name)
            device = {"device": "cuda"} if (name, where) == ("torch", "GPU") else {}
            a = module.ones(ITEMS, dtype=module.float32, **device)
        except (ImportError, RuntimeError) as failure:
            print(f"{name} on the {where} is left out: {failure}")
            continue
        wait = module.cuda.synchronize if device else lambda: None
        wait = module.cuda.runtime.deviceSynchronize if name == "cupy" else wait
        label = f"{name} {module.__version__}, {where}"
        yield label, races(module, a, module.arange(ITEMS, **device)), wait


def microseconds(call: Call, wait: Call, waits_each_time: bool) -> float:
    start = time.perf_counter()
    for _ in range(CALLS):
        call()
        if waits_each_time:
            wait()
    wait()
    return (time.perf_counter() - start) / CALLS * 1e6


def gpu_name() -> str | None:
    torch = sys.modules.get("torch")
    return torch.cuda.get_device_name() if torch and torch.cuda.is_available() else None


def main() -> None:
    options = parser_with_json_flag(__doc__).parse_args()
    calls = []
    for label, entries, wait in settings():
        for name, ours, theirs in entries:
            if ours().tolist() != theirs().tolist():
                raise SystemExit(f"{name} is wrong on {label}")
            ways = [(call, waits) for waits in (False, True) for call in (ours, theirs)]
            ways = ways if label.endswith("GPU") else ways[:2]
            rounds = [[microseconds(call, wait, w) for call, w in ways] for _ in range(ROUNDS)]
            medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
            calls.append({"arrays": label, "name": name, "microseconds": medians})
    deliver({"benchmark": "python calls", "gpu": gpu_name(), "calls": calls}, options.json)


if __name__ == "__main__":
    main()
