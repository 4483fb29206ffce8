import dataclasses
import json

import numpy as np
import pytest
from scipy.linalg import block_diag
from scipy.spatial.distance import cdist
from scipy.special import expit

import dgraphon as dg
from dgraphon.inference.dimension import estimate_dimension
from dgraphon.models import make_model
from tests.support.verdicts import draw, judged, matrix, nearest_fifth, profile_of, shuffled

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def estimate(model, n, rho=1.0, **parameters):
    return judged(dg.sample_graph(model, n, seed=21, rho=rho, **parameters))


def assert_resolves(found, truth):
    assert found.verdict == "resolved"
    assert found.low <= truth <= found.high
    assert found.value == pytest.approx(truth, rel=0.12)
    assert found.resolution == found.fit_range[0] < found.fit_range[1]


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
    assert_resolves(estimate(name, 1500, **parameters), make_model(name, **parameters).dimension)


def test_a_fractal():
    def triangle(rng, n):
        corners = np.array([[0, 0], [1, 0], [0.5, 0.87]])[rng.integers(3, size=(n, 20))]
        return 0.5 ** np.arange(1, 21) @ corners

    model = dataclasses.replace(make_model("geometric", delta=0.25), latent=triangle)
    assert_resolves(estimate(model, 2000), 2 * np.log2(3))


def test_side_estimates_on_the_papers_example():
    found = dg.analyze(dg.sample_graph("geometric", 1000, seed=21)).dimension
    assert found.paper == pytest.approx(2, abs=0.2)
    assert found.correlation == pytest.approx(2, abs=0.2)
    assert np.median(found.readings) == pytest.approx(2, abs=0.2)
    assert found.fit_range[0] < np.median(found.reading_radii) < found.fit_range[1]
    assert found.density == pytest.approx(0.19, abs=0.01)
    assert found.dense_enough


def test_a_line_with_half_its_edges_mostly_resolves_and_is_never_wrong():
    graphs = (dg.sample_graph("geometric", 2000, seed=seed, rho=0.5) for seed in range(24, 28))
    given = [found for found in map(judged, graphs) if found.low]
    assert len(given) >= 3
    for found in given:
        assert_resolves(found, 2)


def test_rho_only_rescales_the_radii():
    profile = profile_of(dg.sample_graph("geometric", 2000, seed=25, rho=0.5))
    blind, told = (estimate_dimension(profile, np.ones(1), np.ones(1), rho) for rho in (1.0, 0.5))
    assert_resolves(blind, 2)
    assert (told.value, told.low, told.high) == (blind.value, blind.low, blind.high)
    assert told.noise_floor == pytest.approx(2 * blind.noise_floor)
    assert told.dense_enough and not blind.dense_enough


def test_a_sample_keeps_its_interval():
    graph = dg.sample_graph("geometric", 3000, seed=25, latent_dim=2)
    found = judged(graph, sample=800)
    assert_resolves(found, 4)
    assert found.density == pytest.approx(graph.n_edges / (3000 * 2999 / 2), rel=0.03)


def test_thinning_ends_in_unresolved_and_never_in_a_wrong_value():
    found = [estimate("geometric", 2000, rho) for rho in (0.9, 0.3, 0.15, 0.02)]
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
        pytest.param(lambda a: a.repeat(4, 0).repeat(4, 1), id="twins"),
        pytest.param(lambda a: np.pad(a, (0, 1), constant_values=True), id="hub"),
        pytest.param(with_pendants, id="pendants"),
    ],
)
def test_odd_nodes_do_not_move_the_dimension(name, change):
    a = matrix(name, 1000)
    before, after = judged(a), judged(change(a))
    assert before.low <= after.value <= before.high


@pytest.mark.parametrize("kept", [1, 0.5])
def test_a_line_beside_a_square_is_mixed(kept):
    line, square = (matrix("geometric", 1200, latent_dim=d, delta=0.2) for d in (1, 2))
    found = judged(block_diag(draw(kept * line), square))
    assert found.verdict == "mixed"
    assert found.low <= 4 <= found.high


@pytest.mark.parametrize(
    ("space", "sides"), [("cube", 5), ("cube", 8), ("cube", 100), ("sphere", 8)]
)
def test_a_dimension_too_high_for_the_graph_is_a_lower_bound(space, sides):
    rng = np.random.default_rng(28)
    points = rng.random((1500, sides)) if space == "cube" else rng.normal(size=(1500, sides + 1))
    if space == "sphere":
        points /= np.linalg.norm(points, axis=1, keepdims=True)
    found = judged(nearest_fifth(points))
    assert (found.verdict, found.value, found.high) == ("unresolved", None, None)
    assert 4 < found.low <= 2 * sides and "too few" in found.reason


@pytest.mark.parametrize(("alpha", "parts"), [(0.1, 8), (0.3, 5), (0.5, 4)])
def test_nodes_that_crowd_on_a_simple_part_give_no_value(alpha, parts):
    x = np.random.default_rng(29).dirichlet([alpha] * parts, 1500)
    found = judged(draw(0.05 + 0.9 * x @ x.T))
    assert found.verdict == "unresolved" and (found.low or 0) <= parts - 1


def on_a_box(kernel, n, *sides):
    points = np.random.default_rng(31).random((n, len(sides))) * sides
    return judged(draw(kernel(cdist(points, points))))


@pytest.mark.parametrize(
    ("kernel", "truth"), [(lambda r: r > 0.5, 4), (lambda r: 1 - np.exp(-8 * r**2), 2)]
)
def test_unlike_nodes_attract(kernel, truth):
    assert_resolves(on_a_box(kernel, 1500, 1, 1), truth)


def test_a_strip_narrower_than_its_kernel():
    found = on_a_box(lambda r: r < 0.15, 1500, 1, 0.1)
    assert found.low <= 4 <= (found.high or np.inf) and found.low > 2


@pytest.mark.parametrize("steepness", [40, 60, 150])
def test_a_steep_kernel_is_not_read_between_smooth_and_sharp(steepness):
    found = on_a_box(lambda r: expit(steepness * (0.3 - r)), 1500, 1, 1)
    assert (found.low or 0) <= 2 <= (found.high or np.inf)


def test_the_value_is_claimed_only_above_blocks_that_are_too_close_to_see():
    x = np.random.default_rng(32).integers(40, size=1500) / 40
    w = np.exp(-(np.subtract.outer(x, x) ** 2) / 0.08)
    rows = w[np.unique(x, return_index=True)[1]]
    spacing = np.sqrt(np.mean(np.diff(rows, axis=0) ** 2))
    found = judged(draw(w))
    assert found.low <= 1 <= found.high and found.fit_range[0] > spacing
    assert f"from radius {found.fit_range[0]:.3g}" in found.reason and "blocks" in found.reason


def test_the_value_is_claimed_only_above_a_direction_that_is_too_thin_to_see():
    width, delta = 0.03, 0.15
    found = on_a_box(lambda r: r < delta, 1500, 1, width)
    # Across the strip, two balls differ in a share width² / 2 delta of it.
    assert found.value == pytest.approx(2, rel=0.15)
    assert found.fit_range[0] > np.sqrt(width**2 / (2 * delta))


def test_a_graph_too_sparse_for_angles():
    graph = dg.sample_graph("geometric", 8000, seed=1, latent_dim=2, delta=0.04)
    assert_resolves(judged(graph, sparse=True), 4)


def test_a_kernel_with_a_kink_gets_the_right_value_or_none():
    places = (np.random.default_rng(seed).random(2500) for seed in range(30, 34))
    given = [found for x in places if (found := judged(draw(np.minimum.outer(x, x)))).low]
    assert given
    for found in given:
        assert_resolves(found, 1)


def test_the_angles_mend_a_ladder_that_a_steep_ramp_raises():
    found = on_a_box(lambda r: np.clip(0.5 + (0.3 - r) / 0.14, 0, 1), 2000, 1, 1)
    assert_resolves(found, 2)
    assert found.value == pytest.approx(2, rel=0.05)


def test_noise_gives_no_lower_bound():
    found = on_a_box(lambda r: 0.5 + 0.5 * np.sinc(4 * r), 1000, 1, 1)
    assert (found.verdict, found.low) == ("unresolved", None)


@pytest.mark.parametrize(("name", "sides"), [("geometric", 1), ("geometric", 2), ("gaussian", 2)])
def test_the_order_of_the_nodes_does_not_matter(name, sides):
    a = matrix(name, 1300, latent_dim=sides)
    one, other = judged(a), judged(shuffled(a, 1))
    assert (other.value, other.low, other.high) == (one.value, one.low, one.high)


def test_values_are_continuous_and_intervals_narrow():
    found = [estimate("geometric", n, latent_dim=2) for n in (600, 601, 602, 3000)]
    assert len({d.value for d in found}) == len(found)
    assert found[-1].high - found[-1].low < (found[0].high - found[0].low) / 1.5


def test_a_fit_above_the_users_bound_is_unresolved():
    found = judged(matrix("geometric", 1000, latent_dim=2), max_dimension=2)
    assert found.value is None and "max_dimension" in found.reason


def test_degree_share_tells_weights_from_geometry():
    assert estimate("product", 1000).degree_share > 0.8
    assert estimate("geometric", 1000, latent_dim=3, torus=True).degree_share < 0.15


@pytest.mark.parametrize("n", [3, 9, 60])
@pytest.mark.parametrize("kind", ["empty", "star", "path", "one edge"])
def test_degenerate_graphs_are_unresolved(kind, n):
    a = np.eye(n, k=1) if kind == "path" else np.zeros((n, n))
    a[0, 1 : {"star": n, "one edge": 2}.get(kind, 1)] = 1
    found = dg.analyze(a + a.T).dimension
    assert (found.verdict, found.value, found.low, found.blocks) == ("unresolved", None, None, None)
    assert json.loads(json.dumps(dataclasses.asdict(found), allow_nan=False))["reason"]


def test_public_graphs(shared):
    assert_resolves(judged(shared / "graphs" / "DSJR500.5.col"), 4)
    for name in ("socfb-Caltech36.mtx", "polblogs.gml", "USAir97.net"):
        found = judged(shared / "graphs" / name)
        assert found.verdict == "unresolved" and not found.dense_enough
        assert found.degree_share > 0.5
