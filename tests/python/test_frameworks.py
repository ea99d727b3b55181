"""What is particular to PyTorch and to JAX."""

import subprocess
import sys

import lanewise as lw
import numpy as np
import pytest
from kinds import assert_same, need


def test_importing_loads_no_framework():
    code = "import sys, lanewise; print({'torch', 'jax', 'cupy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_torch_too_old_for_the_exchange_api():
    need("torch")
    code = """import torch, lanewise as lw
torch.Tensor.__dlpack_c_exchange_api__ = None
print(lw.flip(torch.arange(6).view(2, 3).T[1:], 0).tolist())"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[[2, 5], [1, 4]]\n"


def test_torch_bfloat16_and_complex(torch_kind):
    torch = torch_kind.module
    a = torch_kind.of(np.arange(300.0)).bfloat16()
    assert lw.sum(a).dtype == torch.bfloat16
    assert lw.sum(a) == a.double().sum().bfloat16()
    assert lw.argmax(a) == a.argmax()
    lazily_conjugated = torch_kind.of([1 + 2j, 3 - 4j]).conj()
    assert lw.flip(lazily_conjugated).tolist() == [3 + 4j, 1 - 2j]
    assert lw.take(lazily_conjugated, [1]).tolist() == [3 + 4j]
    assert lw.sum(lazily_conjugated.imag) == 2


def test_gradients_are_never_dropped_in_silence(torch_kind):
    torch = torch_kind.module
    plain, leaf = torch_kind.of([1.0, 2.0]), torch_kind.of([1.0, 2.0]).requires_grad_()
    with torch.autograd.forward_ad.dual_level():
        dual = torch.autograd.forward_ad.make_dual(plain, plain)
        with pytest.raises(RuntimeError, match=r"needs gradients.*detach"):
            lw.ExactAccumulator().add(dual)
    with pytest.raises(RuntimeError, match=r"needs gradients.*detach"):
        lw.ExactAccumulator().add(torch.nn.Parameter(plain))
    with pytest.raises(RuntimeError, match="leaf Variable that requires grad"):
        lw.flip(plain, out=leaf)
    with torch.no_grad():
        assert lw.sum(leaf) == 3
    loss = (leaf * plain).sum()
    lw.flip(plain, out=plain)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_tensors_with_no_plain_memory(torch_kind):
    a = torch_kind.of([[1.0, 2.0]])
    freed = a.clone()
    part_of_freed = freed[:, 1:]
    freed.untyped_storage().resize_(0)
    for call in (
        lambda: lw.sum(freed),
        lambda: lw.sum(part_of_freed),
        lambda: lw.sum(a.to_sparse()),
    ):
        with pytest.raises(TypeError, match="no plain memory"):
            call()


def test_inference_mode(torch_kind):
    with torch_kind.module.inference_mode():
        a = torch_kind.of([1, 2]) * 1
        assert lw.flip(a, out=a).tolist() == [2, 1]


def test_tracing_does_not_freeze_a_result(torch_kind):
    torch, a = torch_kind.module, torch_kind.of([1.0, 2.0])
    compiled = torch.compile(lambda x: lw.sum(x * 2) + 1, backend="eager")
    assert [float(compiled(x)) for x in (a, a * 10)] == [7, 61]
    traces = [need("torch.fx.experimental.proxy_tensor").make_fx(lambda x: lw.sum(x))(a)]
    if hasattr(torch.jit, "trace"):
        traces.append(torch.jit.trace(lambda x: lw.sum(x), a))
    assert {float(trace(a * 10)) for trace in traces} == {30}
    assert lw.sum(a.to("meta"), 0, keepdims=True).shape == (1,)
    assert lw.take(np.arange(4.0), torch.zeros(3, dtype=int, device="meta")).shape == (3,)


def test_jax_refusals(jax_kind):
    jax, a = jax_kind.jax, jax_kind.of(np.float32([1, 2]))
    with pytest.raises(TypeError, match="immutable"):
        lw.flip(a, out=a)
    with pytest.raises(TypeError, match="is not supported"):
        lw.flip(jax.random.key(0))


def test_jax_sums_fit_or_raise(jax_kind):
    a = jax_kind.of(np.full(3, 2**30, np.int32))
    with pytest.raises(OverflowError, match="jax_enable_x64"):
        lw.sum(a)
    with jax_kind.jax.enable_x64(True):
        assert_same(jax_kind, lw.sum(a), np.int64(3 * 2**30))


def test_jax_results_share_no_memory(jax_kind):
    a = jax_kind.of(np.float32([1, 2, 3])).astype("bfloat16")
    results = [lw.flip(a), lw.flip(a + 1), lw.flip(a, ())]
    assert [one.tolist() for one in (a, *results)] == [[1, 2, 3], [3, 2, 1], [4, 3, 2], [1, 2, 3]]
    assert lw.sum(np.asarray(a)) == 6


def test_jax_results_stay_on_their_device_without_jit():
    need("jax")
    code = """import jax, lanewise as lw
jax.config.update("jax_num_cpu_devices", 2)
with jax.disable_jit():
    print(lw.flip(jax.device_put(jax.numpy.ones(3), jax.devices("cpu")[1])).device.id)"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "1\n"
