"""What a result is asked afterwards: block models, lower bounds and the packing test."""

import itertools

import networkx as nx
import numpy as np
import pytest
import scipy.optimize
import scipy.stats

import dgraphon as dg
from dgraphon.inference import packing_search
from dgraphon.inference.packing_search import large_packing
from dgraphon.stages import products
from tests.naive import Oracle, random_graph, symmetric


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(products, "TILE", 40)


@pytest.mark.parametrize("kind", ["blocks", "power-law", "isolated", "twins"])
@pytest.mark.parametrize("sample", [None, 120])
def test_labels_and_block_model_across_batches(kind, sample, small_batches):
    a = random_graph(kind, 300, 3)
    result = dg.analyze(a, sample=sample)
    oracle, inside = Oracle(a, nodes=result.nodes), a[np.ix_(result.nodes, result.nodes)]
    for radius in result.radii[::8]:
        labels, model = oracle.labels(radius), result.block_model(radius)
        assert np.array_equal(result.labels(radius), labels)
        cells = np.eye(len(model.sizes))[labels]
        pairs = cells.T @ (1 - np.eye(len(inside))) @ cells
        with np.errstate(invalid="ignore"):
            np.testing.assert_array_equal(model.probabilities, cells.T @ inside @ cells / pairs)
        assert np.array_equal(model.sizes, cells.sum(axis=0))


def test_distances_for_any_order_of_nodes(small_batches):
    a = random_graph("geometric", 200)
    rows, columns = [199, 3, 3, 70], np.arange(200)[::-1]
    expected = Oracle(a).distances[np.ix_(rows, columns)]
    assert np.array_equal(dg.analyze(a).distances(rows, columns), expected)


@pytest.mark.parametrize("kind", ["geometric", "blocks", "power-law", "empty"])
def test_the_lower_bound_is_below_the_optimal_cover(kind):
    a = random_graph(kind, 90)
    result, oracle = dg.analyze(a), Oracle(a)
    for radius, bound in list(zip(result.radii, result.lower_bounds, strict=True))[::4]:
        covered = scipy.optimize.LinearConstraint(oracle.balls(radius).astype(float), lb=1)
        best = scipy.optimize.milp(np.ones(90), constraints=covered, integrality=1)
        assert 1 <= bound <= round(best.fun)
    if kind == "geometric":
        assert result.lower_bounds[0] >= 0.8 * result.covering_numbers[0]


def separation(oracle, first, second, bound, alpha):
    """The bound of method §5 for two pairs of nodes, from its definition."""
    n, g = oracle.n, oracle.gram
    norms, largest = [g[tuple(first)], g[tuple(second)]], g[np.ix_(first, second)].max()
    if bound == "paper":
        return max(0, sum(norms) - 2 * largest) / n - 12 * np.sqrt(np.log(n) / n)
    level = alpha / (n * (n - 1))
    low = sum(scipy.stats.beta.ppf(level, q, n - 1 - q) for q in norms)
    return low - 2 * scipy.stats.beta.isf(level, largest + 1, n - 2 - largest)


@pytest.mark.parametrize("pool", [1536, 4])
def test_witnesses_are_certified_pairwise(pool, monkeypatch):
    monkeypatch.setattr(packing_search, "POOL", pool)
    a = random_graph("geometric", 600)
    test, oracle = dg.packing_test(a, k=2, radius=0.1), Oracle(a)
    assert test.reject and test.packing_number == len(test.witnesses) >= 3
    assert np.array_equal(test.witnesses[:, 1], oracle.m[test.witnesses[:, 0]])
    for first, second in itertools.combinations(test.witnesses, 2):
        assert separation(oracle, first, second, "binomial", 0.05) > 0.1**2
    assert np.all(np.diff(test.packing_numbers) <= 0)


def test_the_papers_threshold_needs_more_nodes():
    def two_cliques(n):
        side = np.arange(n) % 2
        return symmetric(side[:, None] == side)

    assert not dg.packing_test(two_cliques(900), bound="paper").reject
    assert dg.packing_test(two_cliques(900)).reject
    test = dg.packing_test(two_cliques(1200), bound="paper")
    assert (test.reject, test.packing_number, test.level) == (True, 2, 2 / 1200)


@pytest.mark.parametrize("kind", ["dense", "sparse", "empty", "complete"])
def test_a_single_point_is_never_rejected(kind):
    test = dg.packing_test(random_graph(kind, 400), k=1, radius=1e-3)
    assert (test.reject, test.packing_number) == (False, 1)


def test_packings_on_a_line_are_optimal():
    x = np.linspace(0, 1, 201)
    chosen = large_packing(np.abs(x[:, None] - x) > 0.0999)
    assert len(chosen) == 11


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"radii": [0.1, 0]}, "radius"),
        ({"radii": [-1]}, "radius"),
        ({"radii": [np.nan]}, "radius"),
        ({"radii": []}, "radii"),
        ({"rho": 1.5}, "rho"),
        ({"sample": 2}, "sample"),
        ({"chunk_size": 0}, "chunk_size"),
        ({"memory_limit": "lots"}, "memory_limit"),
    ],
)
def test_bad_options_are_named(options, cause):
    with pytest.raises(dg.InputError, match=cause):
        dg.analyze(random_graph("dense", 10), **options)


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [(np.ones((2, 2)), "3 nodes"), (np.ones((4, 5)), "square"), (np.full((4, 4), np.nan), "NaN")],
)
def test_bad_matrices_are_named(matrix, cause):
    with pytest.raises(ValueError, match=cause):
        dg.analyze(matrix)


def test_a_result_is_tested_as_it_was_analysed():
    result = dg.analyze(random_graph("geometric", 300), sample=100)
    assert dg.packing_test(result, sample=100).sample == 100
    with pytest.raises(dg.InputError, match="threshold"):
        dg.packing_test(result, threshold=0.5)


def test_the_null_model_of_a_sample_covers_the_same_nodes(monkeypatch):
    named = nx.relabel_nodes(nx.from_numpy_array(random_graph("geometric", 200)), "n{}".format)
    monkeypatch.setattr("dgraphon.jobs.null.draw_null", lambda *_: unnamed.store)
    graph = dg.open_graph(named)
    unnamed = dg.open_graph(graph.to_scipy())
    result = dg.analyze(graph, sample=40, null=True)
    assert np.array_equal(result.null_covering_numbers, result.covering_numbers)
