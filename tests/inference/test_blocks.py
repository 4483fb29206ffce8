import numpy as np
import pytest

import dgraphon as dg
from tests.support.graphs import planted, stored
from tests.support.verdicts import draw, judged, matrix, shuffled

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def cliques(count, size, strays=0):
    a = np.kron(np.eye(count, dtype=bool), np.ones((size, size), bool))
    ends = np.random.default_rng(40).integers(len(a), size=(2, strays))
    a[ends[0], ends[1]] = a[ends[1], ends[0]] = True
    return a


def classes_of_twins(count, size):
    return draw(np.full((count, count), 0.5)).repeat(size, axis=0).repeat(size, axis=1)


def with_hubs(a, count, share):
    grown = np.pad(a, (0, count))
    grown[len(a) :] = np.random.default_rng(41).random((count, len(grown))) < share
    return grown | grown.T


def assert_agrees_with_the_covers(result):
    found = result.dimension
    assert found.noise_floor <= found.resolution <= found.block_radius
    visible = result.radii >= found.resolution
    assert result.lower_bounds[visible].max() <= found.blocks + found.strays


@pytest.mark.parametrize("sizes", [[1, 3, 9], np.linspace(1, 2, 12)])
def test_blocks_are_counted_and_labelled(sizes):
    graph = dg.sample_graph("blocks", 1200, seed=26, sizes=sizes, p_in=0.85, p_out=0.1)
    result = dg.analyze(graph)
    found = result.dimension
    assert (found.verdict, found.value, found.blocks, found.strays) == ("finite", 0, len(sizes), 0)
    assert_agrees_with_the_covers(result)
    assert len(set(zip(graph.latent, result.labels(found.block_radius), strict=True))) == len(sizes)


def test_many_classes_of_twins_are_not_one_block():
    result = dg.analyze(classes_of_twins(150, 10))
    assert result.blocks == len(result.centers(result.dimension.block_radius)) == 150
    assert_agrees_with_the_covers(result)


@pytest.mark.parametrize(("count", "n"), [(150, 600), (150, 1000), (300, 1500)])
def test_every_class_of_twins_counts_where_some_have_one_node(count, n):
    labels = np.random.default_rng(43).integers(count, size=n)
    found = judged(draw(np.full((count, count), 0.5))[labels][:, labels])
    assert np.any(np.bincount(labels) == 1)
    assert (found.blocks, found.strays) == (len(set(labels)), 0)


@pytest.mark.parametrize(
    ("make", "blocks", "strays"),
    [
        pytest.param(lambda: np.ones((40, 40)), 1, 0, id="complete"),
        pytest.param(lambda: ~cliques(2, 30), 2, 0, id="bipartite"),
        pytest.param(lambda: cliques(7, 57, strays=1), 7, 0, id="a stray edge"),
        pytest.param(lambda: cliques(300, 10), 300, 0, id="small cliques"),
        pytest.param(lambda: cliques(300, 10, strays=200), 300, 0, id="many stray edges"),
        pytest.param(lambda: cliques(200, 5), 200, 0, id="too sparse for probes"),
        pytest.param(lambda: with_hubs(cliques(7, 57), 2, 0.5), 7, 2, id="hubs that split twins"),
        pytest.param(lambda: np.pad(matrix("erdos-renyi", 800), (0, 1)), 1, 1, id="isolated"),
        pytest.param(lambda: with_hubs(matrix("erdos-renyi", 800), 1, 1), 1, 1, id="a hub"),
        pytest.param(lambda: with_hubs(matrix("blocks", 900, blocks=3), 5, 1), 3, 5, id="hubs"),
        pytest.param(lambda: with_hubs(matrix("blocks", 900), 9, 0.005), 2, 9, id="pendants"),
    ],
)
def test_odd_nodes_and_edges_do_not_change_the_count(make, blocks, strays):
    found = judged(make())
    assert (found.verdict, found.blocks, found.strays) == ("finite", blocks, strays)
    assert ("beside" in found.reason) == bool(strays)


def test_weak_blocks_depend_on_neither_order_nor_rho():
    a = matrix("blocks", 1000, blocks=3, p_in=0.6, p_out=0.3)
    for seed, rho in enumerate((1.0, 0.92, 0.97)):
        result = dg.analyze(shuffled(a, seed), rho=rho)
        assert result.blocks == 3
        assert_agrees_with_the_covers(result)


def correlations(length, loading):
    rng = np.random.default_rng(42)
    signals = rng.normal(size=(7, length)).repeat(80, axis=0)
    return np.corrcoef(loading * signals + rng.normal(size=(560, length)))


@pytest.mark.parametrize("cut", [0.2, 0.25, 0.3])
@pytest.mark.parametrize(("length", "loading"), [(200, 1), (100, 1), (300, 0.8)])
def test_the_modules_of_a_correlation_matrix(length, loading, cut):
    assert judged(correlations(length, loading) > cut).blocks == 7


def test_small_clusters_with_structure_inside_get_no_dimension():
    found = judged(correlations(1000, 0.6) > 0.25)
    assert found.value is None and "7 separate sets" in found.reason


@pytest.mark.parametrize("kind", ["bipartite", "directed"])
def test_two_sides_and_directions(kind, tmp_path):
    chances = [[0.7, 0.1, 0.3], [0.2, 0.6, 0.1], [0.1, 0.4, 0.8]]
    m = planted(kind, 450, 450 if kind == "directed" else 900, chances)
    assert judged(stored(tmp_path, kind, m)).blocks == 3


def test_blocks_that_hide_structure_are_not_finite():
    weights = np.random.default_rng(27).uniform(0.7, 1, 1500)
    table = np.kron(0.7 * np.eye(3) + 0.1, np.ones((500, 500)))
    assert judged(draw(table * np.outer(weights, weights))).verdict != "finite"


def test_blocks_too_close_to_count_give_no_answer():
    found = judged(matrix("blocks", 1500, blocks=10, p_in=0.5, p_out=0.3))
    assert (found.verdict, found.low) == ("unresolved", None)


@pytest.mark.parametrize(("p", "blocks"), [(0.002, None), (0.02, None), (0.15, 1), (0.98, 1)])
def test_erdos_renyi_is_one_block_or_unresolved(p, blocks):
    found = judged(matrix("erdos-renyi", 1000, p=p))
    assert found.blocks == blocks and not found.value
