import dataclasses
import json

import numpy as np
import pytest
from scipy.linalg import block_diag

import dgraphon as dg
from dgraphon.models import make_model

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def estimate(model, n, rho=1.0, **parameters):
    return dg.analyze(dg.sample_graph(model, n, seed=21, rho=rho, **parameters)).dimension


def draw(probabilities):
    upper = np.triu(np.random.default_rng(22).random(probabilities.shape) < probabilities, 1)
    return upper | upper.T


def matrix(name, n, **parameters):
    model = make_model(name, **parameters)
    latent = model.latent(np.random.default_rng(23), n)
    return draw(model.w(latent, latent))


def assert_resolves(found, truth):
    assert found.verdict == "resolved"
    assert found.low <= truth <= found.high
    assert found.value == pytest.approx(truth, rel=0.12)
    assert found.noise_floor <= found.fit_range[0] < found.fit_range[1]


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("geometric", {"latent_dim": 1}),
        ("geometric", {"latent_dim": 2, "torus": True}),
        ("geometric", {"latent_dim": 3}),
        ("gaussian", {"latent_dim": 1}),
        ("gaussian", {"latent_dim": 2}),
    ],
)
def test_known_dimensions(name, parameters):
    assert_resolves(estimate(name, 2500, **parameters), make_model(name, **parameters).dimension)


def test_a_fractal():
    def triangle(rng, n):
        corners = np.array([[0, 0], [1, 0], [0.5, 0.87]])[rng.integers(3, size=(n, 20))]
        return 0.5 ** np.arange(1, 21) @ corners

    model = dataclasses.replace(make_model("geometric", delta=0.25), latent=triangle)
    assert_resolves(estimate(model, 2500), 2 * np.log2(3))


def test_side_estimates_on_the_papers_example():
    found = estimate("geometric", 1000)
    assert found.paper == pytest.approx(2, abs=0.2)
    assert found.correlation == pytest.approx(2, abs=0.2)
    assert found.density == pytest.approx(0.19, abs=0.01)
    assert found.dense_enough


def test_rho_only_rescales_the_radii():
    graph = dg.sample_graph("geometric", 3000, seed=24, rho=0.5)
    blind, told = (dg.analyze(graph, rho=rho).dimension for rho in (1.0, 0.5))
    assert_resolves(blind, 2)
    assert (told.value, told.low, told.high) == (blind.value, blind.low, blind.high)
    assert told.noise_floor == pytest.approx(2 * blind.noise_floor)
    assert told.dense_enough and not blind.dense_enough


def test_a_sample_keeps_its_interval():
    graph = dg.sample_graph("geometric", 8000, seed=25, latent_dim=2)
    found = dg.analyze(graph, sample=800).dimension
    assert_resolves(found, 4)
    assert found.density == pytest.approx(graph.n_edges / (8000 * 7999 / 2), rel=0.03)


def test_thinning_ends_in_unresolved_and_never_in_a_wrong_value():
    found = [estimate("geometric", 2000, rho) for rho in (0.8, 0.5, 0.3, 0.2, 0.1, 0.02)]
    assert all(d.verdict == "unresolved" or d.low <= 2 <= d.high for d in found)
    assert (found[0].verdict, found[-1].verdict) == ("resolved", "unresolved")
    assert found[-1].value is None and "Too few edges" in found[-1].reason


@pytest.mark.parametrize("alpha", [0.3, 0.5, 0.8])
def test_rough_kernels_are_neither_blocks_nor_confidently_wrong(alpha):
    found = estimate("holder", 2000, alpha=alpha)
    assert found.verdict == "unresolved" or found.low <= 1 / alpha <= found.high


def with_pendants(a):
    grown = np.pad(a, (0, 250))
    grown[np.arange(250), len(a) + np.arange(250)] = True
    return grown | grown.T


@pytest.mark.parametrize("name", ["geometric", "gaussian"])
@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda a: np.pad(a, (0, 250)), id="isolated"),
        pytest.param(lambda a: a.repeat(5, 0).repeat(5, 1), id="twins"),
        pytest.param(lambda a: np.pad(a, (0, 1), constant_values=True), id="hub"),
        pytest.param(with_pendants, id="pendants"),
    ],
)
def test_odd_nodes_do_not_move_the_dimension(name, change):
    a = matrix(name, 1000)
    before, after = dg.analyze(a).dimension, dg.analyze(change(a)).dimension
    assert before.low <= after.value <= before.high


@pytest.mark.parametrize("delta", [0.1, 0.25])
def test_a_line_beside_a_square_is_mixed(delta):
    line, square = (matrix("geometric", 2000, latent_dim=d, delta=delta) for d in (1, 2))
    found = dg.analyze(block_diag(line, square)).dimension
    assert found.verdict == "mixed"
    assert found.low <= 4 <= found.high


def test_a_fit_above_the_users_bound_is_unresolved():
    found = dg.analyze(matrix("geometric", 1000, latent_dim=2), max_dimension=2).dimension
    assert found.value is None and "max_dimension" in found.reason


@pytest.mark.parametrize("sizes", [[1, 1], [1, 3, 9], np.linspace(1, 2, 12)])
def test_blocks_are_counted_and_labelled(sizes):
    graph = dg.sample_graph("blocks", 2000, seed=26, sizes=sizes, p_in=0.85, p_out=0.1)
    result = dg.analyze(graph)
    found = result.dimension
    assert (found.verdict, found.value, found.blocks) == ("finite", 0, len(sizes))
    assert found.noise_floor <= found.resolution <= found.block_radius
    assert len(set(zip(graph.latent, result.labels(found.block_radius), strict=True))) == len(sizes)


@pytest.mark.parametrize(
    ("a", "blocks"),
    [
        (np.ones((40, 40)), 1),
        (np.kron(np.eye(5), np.ones((30, 30))), 5),
        (np.kron(1 - np.eye(2), np.ones((30, 30))), 2),
        (np.pad(matrix("blocks", 1000, p_in=0.9, p_out=0.1), (0, 100)), 3),
    ],
    ids=["complete", "cliques", "bipartite", "isolated"],
)
def test_blocks_made_of_twins(a, blocks):
    assert dg.analyze(a).dimension.blocks == blocks


def test_blocks_that_hide_structure_are_not_finite():
    weights = np.random.default_rng(27).uniform(0.7, 1, 1500)
    table = np.kron(0.7 * np.eye(3) + 0.1, np.ones((500, 500)))
    assert dg.analyze(draw(table * np.outer(weights, weights))).dimension.verdict != "finite"
    assert estimate("blocks", 1500, blocks=10, p_in=0.5, p_out=0.3).verdict == "unresolved"


@pytest.mark.parametrize(
    ("p", "blocks"), [(0.002, None), (0.02, None), (0.15, 1), (0.5, 1), (0.98, 1)]
)
def test_erdos_renyi_is_one_block_or_unresolved(p, blocks):
    found = estimate("erdos-renyi", 1000, p=p)
    assert found.blocks == blocks and not found.value


def test_degree_share_tells_weights_from_geometry():
    assert estimate("product", 1500).degree_share > 0.8
    assert estimate("geometric", 1500, latent_dim=3, torus=True).degree_share < 0.15


@pytest.mark.parametrize("n", [3, 4, 9, 60])
@pytest.mark.parametrize("kind", ["empty", "star", "path", "one edge"])
def test_degenerate_graphs_are_unresolved(kind, n):
    a = np.eye(n, k=1) if kind == "path" else np.zeros((n, n))
    a[0, 1 : {"star": n, "one edge": 2}.get(kind, 1)] = 1
    found = dg.analyze(a + a.T).dimension
    assert (found.verdict, found.value, found.low, found.blocks) == ("unresolved", None, None, None)
    assert json.loads(json.dumps(dataclasses.asdict(found), allow_nan=False))["reason"]


def test_public_graphs(shared):
    assert_resolves(dg.analyze(shared / "graphs" / "DSJR500.5.col").dimension, 4)
    for name in ("socfb-Caltech36.mtx", "polblogs.gml", "USAir97.net"):
        found = dg.analyze(shared / "graphs" / name).dimension
        assert found.verdict == "unresolved" and not found.dense_enough
        assert found.degree_share > 0.5
