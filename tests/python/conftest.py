import hypothesis
import pytest
from kinds import MAKERS

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=100,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.register_profile(
    "long", hypothesis.settings.get_profile("seeded"), derandomize=False, max_examples=3000
)
hypothesis.settings.load_profile("seeded")


def kind_fixture(names):
    return pytest.fixture(scope="session", params=names)(lambda request: MAKERS[request.param]())


kind = kind_fixture(list(MAKERS))
mutable_kind = kind_fixture([name for name in MAKERS if not name.startswith("jax")])
torch_kind = kind_fixture(["torch", "torch_gpu"])
jax_kind = kind_fixture(["jax", "jax_gpu"])
