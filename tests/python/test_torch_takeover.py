"""`enable()` gives PyTorch's results and errors, on PyTorch's own samples."""

import importlib
import subprocess
import sys

import lanewise as lw
import pytest
from kinds import need, need_gpu

torch = need("torch")
enable = need("lanewise.torch").enable

# The name of each OpInfo, and the operator that must have been taken over for it.
OPERATIONS = {
    "index_add": "index_add",
    "scatter_add": "scatter_add",
    "index_put": "_index_put_impl_",
    "index_select": "index_add_",
    "gather": "scatter_add_",
    "__getitem__": "_index_put_impl_",
    "nn.functional.embedding": "embedding_dense_backward",
    "nn.functional.embedding_bag": "_embedding_bag_dense_backward",
    "cumsum": "cumsum",
    "topk": "topk",
    "flip": "flip",
    "bincount": "bincount",
    "contiguous": "clone",
}


@pytest.fixture(autouse=True)
def every_size(monkeypatch):
    limits = importlib.import_module("lanewise.torch._replacement").least_bytes
    for is_cuda in limits:
        monkeypatch.setitem(limits, is_cuda, 0)


@pytest.fixture(scope="module")
def infos():
    need("expecttest")
    database = importlib.import_module("torch.testing._internal.common_methods_invocations").op_db
    return {info.name: info for info in database if not info.variant_test_name}


def outcome(function, sample):
    """The result, and the gradient of each input that has one."""
    flatten = need("torch.utils._pytree").tree_leaves
    sample = sample.transform(
        lambda a: a.detach().clone().requires_grad_(a.requires_grad) if torch.is_tensor(a) else a
    )
    inputs = [a for a in flatten((sample.input, sample.args, sample.kwargs)) if torch.is_tensor(a)]
    result = flatten(function(sample.input, *sample.args, **sample.kwargs))[0]
    if not result.requires_grad:
        return result, []
    weights = torch.arange(result.numel(), device=result.device).view(result.shape) % 5
    gradients = torch.autograd.grad(
        (result * weights).sum(), [a for a in inputs if a.requires_grad], allow_unused=True
    )
    return result, [one.to_dense() for one in gradients if one is not None]


@pytest.mark.parametrize("name", OPERATIONS)
def test_pytorchs_own_samples(torch_kind, infos, name):
    info, taken = infos[name], set()
    for dtype in {torch.float32, torch.float64, torch.int32, torch.int64} & info.supported_dtypes(
        torch_kind.device
    ):
        torch.manual_seed(0)
        for sample in info.reference_inputs(
            torch_kind.device, dtype, requires_grad=dtype.is_floating_point
        ):
            if name == "index_put" and not sample.kwargs.get("accumulate"):
                continue  # which of equal indices wins is unspecified
            expected = outcome(info.op, sample)
            with enable() as takeover:
                torch.testing.assert_close(outcome(info.op, sample), expected, equal_nan=True)
                if info.inplace_variant:
                    in_place = (
                        outcome(lambda a, *b, **c: info.inplace_variant(a.clone(), *b, **c), sample)
                        if expected[0].dtype == dtype
                        else expected
                    )
                    torch.testing.assert_close(in_place, expected, equal_nan=True)
            taken |= set(takeover.taken)
    assert OPERATIONS[name] in taken


@pytest.mark.parametrize("name", OPERATIONS)
def test_pytorchs_own_errors(infos, name):
    info = infos[name]
    for case in info.error_inputs("cpu") if info.error_inputs_func else ():
        sample = case.sample_input
        with enable(), pytest.raises(case.error_type, match=case.error_regex or None):
            info.op(sample.input, *sample.args, **sample.kwargs)


@pytest.mark.parametrize("index", [-1, 3, -4])
@pytest.mark.parametrize(
    "call",
    [
        lambda a, i: a.index_add(0, i, a[:1]),
        lambda a, i: a.clone().scatter_add_(0, i[:, None].expand(1, 8), a),
        lambda a, i: a.scatter_add(0, i[:, None], a),
        lambda a, i: a.index_put((i,), a[0], accumulate=True),
        lambda a, i: a.index_put((i * 0, i * 3), a[0, 0], accumulate=True),
        lambda a, i: a.index_select(0, i),
        lambda a, i: torch.nn.functional.embedding_bag(i, a, i * 0, mode="sum"),
        lambda a, i: i.bincount(),
    ],
)
def test_an_index_out_of_range_ends_as_it_does_in_pytorch(call, index):
    def ending():
        try:
            return call(torch.arange(24.0).view(3, 8), torch.tensor([index])).tolist()
        except (RuntimeError, IndexError) as failure:
            return type(failure), str(failure).splitlines()[0]

    expected = ending()
    with enable():
        assert ending() == expected


@pytest.mark.parametrize("operator", ["_embedding_bag", "_embedding_bag_forward_only"])
@pytest.mark.parametrize("has_last_offset", [False, True])
@pytest.mark.parametrize("mode", [0, 1])
@pytest.mark.parametrize("dtype", ["float32", "float64", "float16", "bfloat16"])
def test_a_bags_other_results_have_pytorchs_shapes(
    torch_kind, operator, has_last_offset, mode, dtype
):
    table = torch.ones(4, 2, dtype=getattr(torch, dtype), device=torch_kind.device)
    arguments = (
        table,
        torch_kind.of([0, 3, 1]),
        torch_kind.of([0, 2, 3]),
        False,
        mode,
        False,
        None,
        has_last_offset,
    )
    expected = getattr(torch.ops.aten, operator)(*arguments)
    with enable() as takeover:
        found = getattr(torch.ops.aten, operator)(*arguments)
    assert takeover.taken[operator] == 1
    assert [one.shape for one in found] == [one.shape for one in expected]


@pytest.mark.parametrize("dtype", ["int32", "int64"])
@pytest.mark.parametrize("has_last_offset", [False, True])
def test_empty_bags_and_strided_indices_give_pytorchs_gradient(torch_kind, dtype, has_last_offset):
    table = torch.arange(12.0, device=torch_kind.device).view(6, 2).requires_grad_()
    indices = torch_kind.of([5, 0, 1, 0, 5, 0, 2, 0, 1, 0, 4, 0]).to(getattr(torch, dtype))[::2]
    offsets = torch_kind.of([0, 0, 2, 2, 2, 6, 6]).to(indices.dtype)

    def bags_and_gradient():
        bags = torch.nn.functional.embedding_bag(
            indices, table, offsets, mode="mean", include_last_offset=has_last_offset
        )
        return bags.tolist(), torch.autograd.grad(bags.square().sum(), table)[0].tolist()

    expected = bags_and_gradient()
    with enable() as takeover:
        assert bags_and_gradient() == expected
    assert takeover.taken["_embedding_bag"] == takeover.taken["_embedding_bag_dense_backward"] == 1


def test_it_is_exact_and_ends_with_the_last_takeover(torch_kind):
    def total():
        values = torch_kind.of([2.0**60, 1, -(2.0**60)])
        return values.new_zeros(1).index_add_(0, torch_kind.of([0, 0, 0]), values).item()

    outer = enable()
    with enable() as inner:
        assert total() == 1
        torch_kind.of([1]).index_add(0, torch_kind.of([0]), torch_kind.of([1]))
    assert total() == 1
    outer.disable()
    total()
    assert (inner.taken["index_add_"], outer.taken["index_add_"]) == (1, 2)
    assert inner.report().splitlines() == [
        "       1 taken   index_add_",
        "       1 passed  index_add: its items are not floats, so it is exact already",
    ]
    assert torch_kind.device != "cpu" or total() == 0


def test_compiling_while_it_is_on_and_after():
    def with_a_graph_break(a):
        for _ in range(2):
            a = a.T.contiguous().cumsum(0)
            print(end="")
        return a

    a = torch.ones(3, 4, requires_grad=True)
    expected = with_a_graph_break(a)
    with enable():
        assert torch.equal(torch.compile(with_a_graph_break, backend="aot_eager")(a), expected)
        torch.compile(lambda b: b + 1, backend="aot_eager")(a)
    assert torch.equal(torch.compile(lambda b: b * 2, backend="aot_eager")(a), a * 2)


def test_overlapping_views_and_broadcast_indices():
    rows = torch.arange(3)
    with enable() as takeover:
        items = torch.zeros(5)
        items.unfold(0, 3, 1).index_add_(0, rows, torch.ones(3, 3))
        table = torch.zeros(3, 2).index_put((rows[:, None], rows % 2), items[0], accumulate=True)
    assert items.tolist() == [1, 2, 3, 2, 1]
    assert table.tolist() == [[2, 1]] * 3
    assert takeover.taken["_index_put_impl_"] == 1


def test_a_gpu_graph_captures_a_step_so_nothing_waits():
    need_gpu(torch.cuda.is_available())
    table = torch.randn(50, 8, device="cuda", requires_grad=True)
    indices = torch.randint(50, (200,), device="cuda")
    offsets = torch.tensor([0, 90, 200], device="cuda")

    def step():
        bags = torch.nn.functional.embedding_bag(indices, table, offsets, include_last_offset=True)
        rows = table[indices].cumsum(0) + lw.take(table, indices, 0, mode="clip")
        sums = torch.zeros_like(table).index_add(0, indices, rows).topk(3).values
        loss = bags.sum() + sums.sum() + lw.bag_max(table, indices, offsets, mode="clip").sum()
        return torch.autograd.grad(loss, table)[0]

    graph, side = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with enable(), torch.cuda.stream(side):
        step()
        with torch.cuda.graph(graph, stream=side):
            found = step()
        indices.random_(50)
        graph.replay()
        assert torch.equal(found, step())


@pytest.mark.parametrize(
    "call",
    [
        "a.index_add(0, torch.tensor([-1]), a[:1])",
        "torch.embedding_bag(a, torch.tensor([0, 3] * 4), torch.tensor([0, 1]))",
        "torch.embedding_bag(a, torch.tensor([0, 2] * 4), torch.tensor([0, 2, 1]))",
    ],
)
def test_a_bad_index_on_a_gpu_fails_an_assertion(call):
    need_gpu(torch.cuda.is_available())
    code = f"""import torch, lanewise.torch
lanewise.torch.enable()
torch.set_default_device("cuda")
a = torch.ones(3, 1 << 20)
print({call})"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert "device-side assert" in done.stderr
