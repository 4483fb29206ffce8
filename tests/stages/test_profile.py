import dataclasses

import numpy as np
import pytest
import scipy.sparse

import dgraphon as dg
from dgraphon.stages import profile as stage
from tests.support.graphs import planted, stored
from tests.support.verdicts import matrix, profile_of, shuffled


def awkward():
    """300 ordinary nodes, twins of the first 20 of them, a pendant and two isolated nodes."""
    copies = np.r_[np.arange(300), np.arange(20)]
    a = np.pad(matrix("gaussian", 300, sigma=0.05)[copies][:, copies], (0, 3))
    a[320, 100] = a[100, 320] = True
    return a


def assert_same(one, other):
    for field in dataclasses.fields(one):
        assert np.array_equal(getattr(one, field.name), getattr(other, field.name)), field.name


def assert_matches(found, rows):
    """`rows` are the distinct nodes' rows of A, in any order."""
    rows = rows.astype(np.int64)
    gram, degrees = rows @ rows.T, rows.sum(axis=1)
    place = {np.sort(row).tobytes(): k for k, row in enumerate(gram)}
    order = [place[np.sort(row).astype(np.int64).tobytes()] for row in found.counts]
    assert np.array_equal(found.counts, gram[order][:, order])
    assert np.array_equal(found.degrees, degrees[order])
    hamming = np.minimum(degrees[:, None] + degrees - 2 * gram, 2 * degrees[:, None])
    ranked = np.sort(np.where(gram > 0, hamming, 2 * degrees[:, None]))[order]
    for k, ladder in enumerate(found.ladders.T):
        assert ladder == pytest.approx(ranked[:, stage.EDGES[k] : stage.EDGES[k + 1]].mean(axis=1))


def test_the_profile_is_the_dense_one_of_the_distinct_nodes():
    found = profile_of(a := awkward())
    assert (found.analysed, found.isolated, found.loose) == (323, 2, 1)
    assert sorted(found.sizes) == [1] * 280 + [2] * 20
    assert_matches(found, a[:300])


@pytest.mark.parametrize("kind", ["bipartite", "directed"])
def test_two_sides_and_directions(kind, tmp_path):
    m = planted(kind, 120, 120 if kind == "directed" else 200, [[0.6, 0.1], [0.2, 0.5]])
    found = profile_of(stored(tmp_path, kind, m))
    assert_matches(found, np.hstack([m, m.T]) if kind == "directed" else m)
    assert found.density == pytest.approx(m.sum() / (m.size - 120 * (kind == "directed")))


@pytest.mark.parametrize("sparse", [False, True])
def test_neither_order_nor_tiling_matters(sparse, monkeypatch):
    monkeypatch.setattr(stage, "PROBES", 50)
    monkeypatch.setattr(stage, "POOL", 128)
    plain = profile_of(awkward())
    assert plain.counts.shape == (50, 128)
    other = profile_of(shuffled(awkward(), 1), sparse=sparse, chunk_size=64, parts=3)
    assert_same(other, plain)


def test_bits_and_lists_choose_the_same_probes():
    a = matrix("gaussian", 300, sigma=0.05)
    graphs = dg.open_graph(a), dg.open_graph(scipy.sparse.csr_array(np.pad(a, (0, 3000))))
    assert [graph.store.layout for graph in graphs] == ["bits", "lists"]
    assert np.array_equal(*(profile_of(graph).counts for graph in graphs))


def test_a_sparse_graph_has_few_probes():
    assert profile_of(matrix("erdos-renyi", 500, p=0.01)).counts.shape == (256, 256)
