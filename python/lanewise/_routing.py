"""Sends a call straight to the compiled module, unless its framework must see it as an operator."""

import sys
from typing import Any

from lanewise._extension import core
from lanewise._frameworks import PyTorch, framework_of

direct = vars(core)
framework_that_may_trace = core.framework_that_may_trace


def call(name: str, arrays: tuple[Any, ...], *arguments: Any) -> Any:
    """`arrays` are those of the arguments that may be arrays."""
    is_compiling = getattr(sys.modules.get("torch.compiler"), "is_dynamo_compiling", None)
    if is_compiling is not None and is_compiling():  # then torch.compile is reading this code
        if any(isinstance(one, sys.modules["torch"].Tensor) for one in arrays):
            from lanewise.torch._operators import calls

            return calls.call(name, *arguments)
    elif (framework := framework_that_may_trace(arrays)) and framework.must_trace(arrays):
        return framework.traced_calls().call(name, *arguments)
    try:
        return direct[name](*arguments)
    except (TypeError, ValueError):
        # Meta tensors are no error, nor are two dtypes under autocast. Asking first costs more.
        owners = map(framework_of, arrays)
        framework = next((one for one in owners if isinstance(one, PyTorch)), None)
        if not (
            framework and (framework.must_trace(arrays) or framework.autocast_promotes(arrays))
        ):
            raise
    return framework.traced_calls().call(name, *arguments)
