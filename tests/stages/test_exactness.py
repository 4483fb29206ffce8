"""Every answer equals the dense oracle's, however the job is cut."""

import dataclasses
import json
import tempfile
from unittest import mock

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st

import dgraphon as dg
from dgraphon.jobs import analysis
from dgraphon.planning.planner import plan_path
from dgraphon.stages.neighbors import coarse
from dgraphon.storage.folder import Folder
from dgraphon.storage.graph_writer import seal, write_rows
from tests.naive import KINDS, Oracle, random_graph, symmetric


def cut(sparse, parts=1, held=None, **changes):
    """Force a path and a tiling, such as lists so short that every fallback round is needed.

    `held` is the share of a sparse graph's lists that a task has room for.
    """

    def planner(work, *args):
        plan = plan_path(work, *args, sparse=sparse)
        tiling = dataclasses.replace(plan.tiling, **changes)
        tiling = dataclasses.replace(tiling, parts=parts if sparse else min(parts, tiling.tiles))
        if held:
            tiling = dataclasses.replace(tiling, held_entries=int(held * 2 * work.distinct.entries))
        return dataclasses.replace(plan, tiling=tiling)

    return mock.patch.object(analysis, "make_plan", planner)


def assert_exact(result, oracle):
    assert np.array_equal(result.neighbors, oracle.neighbors)
    for radius, count in zip(result.radii, result.covering_numbers, strict=True):
        assert np.array_equal(result.centers(radius), oracle.centers(radius))
        assert count == len(result.centers(radius))
    assert np.array_equal(result.distances(oracle.nodes, oracle.nodes), oracle.distances)
    for radius in result.radii[[0, len(result.radii) // 2]]:
        assert np.array_equal(result.labels(radius), oracle.labels(radius))


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=6)
@given(
    n=st.integers(3, 200),
    seed=st.integers(0, 2**20),
    chunk_size=st.integers(1, 100),
    hub_guard=st.booleans(),
    rho=st.sampled_from([1.0, 0.4]),
    tiling=st.fixed_dictionaries(
        {
            "parts": st.integers(1, 4),
            "sparse": st.booleans(),
            "row_peaks": st.sampled_from([8, 32]),
            "span": st.integers(1, 3),
            "survivors": st.sampled_from([2, 32]),
            "list_room": st.sampled_from([400, 10_000]),
            "coarse_above": st.sampled_from([0, 1000]),
            "ball_bytes": st.sampled_from([64, 1 << 20]),
        }
    ),
)
def test_results_equal_the_oracle(kind, n, seed, chunk_size, hub_guard, rho, tiling):
    a = random_graph(kind, n, seed)
    source = scipy.sparse.csr_array(a) if seed % 2 else a
    with cut(**tiling):
        result = dg.analyze(source, rho=rho, chunk_size=chunk_size, hub_guard=hub_guard)
    assert_exact(result, Oracle(a, hub_guard, rho=rho))


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=4)
@given(
    n=st.integers(3, 36),
    seed=st.integers(0, 2**20),
    parts=st.integers(1, 3),
    held=st.sampled_from([0.01, 0.9, 1.5]),
)
def test_sparse_tasks_that_cannot_hold_the_graph(kind, n, seed, parts, held):
    a = random_graph(kind, n, seed)
    with cut(True, parts, held):
        assert_exact(dg.analyze(a), Oracle(a))


@pytest.mark.parametrize("shape", ["left", "right", "directed"])
@settings(max_examples=20)
@given(
    kind=st.sampled_from(KINDS),
    sizes=st.tuples(st.integers(3, 150), st.integers(3, 150)),
    seed=st.integers(0, 2**20),
    sparse=st.booleans(),
    sample=st.none() | st.integers(3, 60),
)
def test_sides_and_directions_equal_the_oracle(shape, kind, sizes, seed, sparse, sample, tmp_path):
    (left, right), n = sizes, max(sizes)
    b = np.triu(random_graph(kind, n, seed)) | np.tril(random_graph(kind, n, seed + 1))
    if shape == "directed":
        graph, rows, options = stored(b, tmp_path, "directed"), np.hstack([b, b.T]), {}
        n *= 2
    else:
        b = b[:left, :right]
        rows = np.block([[np.zeros((left, left), bool), b], [b.T, np.zeros((right, right), bool)]])
        graph, options = stored(rows, tmp_path, "bipartite", left), {"side": shape}
        n = right if shape == "left" else left
    with cut(sparse, parts=2):
        result = dg.analyze(graph, chunk_size=32, sample=sample, **options)
    assert_exact(result, Oracle(rows, nodes=result.nodes, n=n))


@pytest.mark.parametrize(("noise", "chunk_size"), [(0.001, 160), (0.02, 256), (0.15, 224)])
def test_like_nodes_sit_together_and_far_benches_are_passed_over(noise, chunk_size):
    rng, passed_over, near = np.random.default_rng(chunk_size), [], coarse._Benches.near
    blocks = rng.integers(2, size=500)
    upper = np.triu((blocks == blocks[:, None]) ^ (rng.random((500, 500)) < noise), 1)

    def watched(benches, tile):
        passed_over.append(np.mean(~(found := near(benches, tile))))
        return found

    with cut(False, parts=2, coarse_above=0), mock.patch.object(coarse._Benches, "near", watched):
        result = dg.analyze(upper | upper.T, chunk_size=chunk_size)
    assert_exact(result, Oracle(upper | upper.T))
    assert np.mean(passed_over) > 0.1


def stored(a, parent, kind, n_left=None):
    folder, n = Folder(tempfile.mkdtemp(dir=parent)), len(a)
    rows = scipy.sparse.csr_array(np.hstack([a, a.T]) if kind == "directed" else a)
    content = write_rows(folder, n, [(rows.indptr, rows.indices)], rows.nnz, rows.shape[1])
    seal(folder, content, None, {}, kind=kind, n_left=n_left)
    return dg.open_graph(folder.url)


def test_more_thresholds_than_a_near_list_can_tell_apart():
    a = random_graph("power-law", 400) | random_graph("geometric", 400)
    a[:40, 40:] = a[40:, :40] = True
    radii = np.sqrt(np.arange(1, 300) / 400)
    with cut(True):
        assert_exact(dg.analyze(a, radii), Oracle(a))


@pytest.mark.parametrize("model", ["power-law", "geometric", "tree"])
def test_both_paths_agree_on_larger_sparse_graphs(model):
    graphs = {
        "power-law": lambda: dg.sample_graph(model, 4000, exponent=2.4, mean_degree=12),
        "geometric": lambda: dg.sample_graph(model, 4000, latent_dim=2, delta=0.03),
        "tree": lambda: dg.open_graph(random_graph(model, 2000)),
    }
    graph, results = graphs[model](), []
    for sparse in (False, True):
        with cut(sparse, parts=2):
            results.append(dg.analyze(graph))
    dense, sparse = results
    assert np.array_equal(dense.neighbors, sparse.neighbors)
    assert np.array_equal(dense.radii, sparse.radii) and dense.dimension == sparse.dimension
    assert all(np.array_equal(dense.centers(r), sparse.centers(r)) for r in dense.radii)
    radius = dense.radii[0]
    nearest = dense.distances(columns=dense.centers(radius))
    assert np.array_equal(
        nearest[np.arange(len(nearest)), sparse.labels(radius)], nearest.min(axis=1)
    )


@pytest.mark.parametrize("held", [None, 1.2])
def test_hubs_whose_columns_are_looked_into_rather_than_walked(held):
    n, rng = 450, np.random.default_rng(3)
    a = symmetric(rng.random((n, n)) < 8 / n)
    a[:3, 3:] = rng.random((3, n - 3)) < 0.5
    a = symmetric(a)
    with cut(True, 2, held):
        assert_exact(dg.analyze(scipy.sparse.csr_array(a)), Oracle(a))


@pytest.mark.parametrize("hubs", [1, 20])
def test_the_leaves_of_hubs_are_computed_once(hubs):
    n = 50_000
    ends = np.repeat(np.arange(hubs), n - hubs), np.tile(np.arange(hubs, n), hubs)
    graph = dg.open_graph(scipy.sparse.coo_array((np.ones(len(ends[0]), bool), ends), (n, n)))
    assert dg.plan(graph).work.distinct.paths < 20 * n
    result = dg.analyze(graph, radii=[0.1])
    assert result.neighbors[hubs] == hubs + 1
    assert np.all(result.neighbors[hubs + 1 :] == hubs)
    assert result.centers(0.1).tolist() == [hubs, 0]


@pytest.mark.parametrize(
    "edges", [[], [(0, 1)], [(1, 2)], [(0, 1), (1, 2)], [(0, 1), (1, 2), (0, 2)]]
)
def test_graphs_of_three_nodes(edges):
    a = np.zeros((3, 3), bool)
    for i, j in edges:
        a[i, j] = a[j, i] = True
    assert_exact(dg.analyze(a, radii=[0.01, 0.6, 0.9, 5]), Oracle(a))


@pytest.mark.parametrize("kind", ["dense", "sorted", "power-law", "blocks"])
def test_larger_graphs_with_little_room(kind):
    a = random_graph(kind, 700, 1)
    with cut(parts=3, sparse=False, survivors=4, list_room=2000, coarse_above=0, ball_bytes=4096):
        assert_exact(dg.analyze(a, chunk_size=96), Oracle(a))


@pytest.mark.parametrize("kind", ["geometric", "isolated", "power-law"])
@pytest.mark.parametrize("sparse", [False, True])
def test_samples_equal_the_oracle(kind, sparse):
    a = random_graph(kind, 400, 2)
    with cut(parts=2, sparse=sparse):
        result = dg.analyze(a, sample=90, seed=5, chunk_size=32)
    assert result.is_sample and len(result.nodes) == 90
    assert_exact(result, Oracle(a, nodes=result.nodes))


def test_a_sample_persists_as_the_graph_grows():
    small, large = (dg.analyze(random_graph("dense", n), sample=50).nodes for n in (300, 400))
    assert set(large[large < 300]) <= set(small)


@pytest.mark.parametrize("sparse", [False, True])
def test_counts_above_65535_do_not_wrap(sparse):
    n, size = 140_000, 40
    empty = dg.open_graph(scipy.sparse.csr_array((n, n)))
    nodes = dg.analyze(empty, sample=size).nodes
    rows = np.random.default_rng(0).random((size, n)) < np.linspace(0.1, 0.9, size)[:, None]
    rows[:, nodes] = False
    i, j = np.nonzero(rows)
    a = scipy.sparse.coo_array((np.ones(len(i), bool), (nodes[i], j)), shape=(n, n))
    with cut(sparse=sparse, coarse_above=0):
        result = dg.analyze(a, sample=size)

    class SampledRows:
        def __getitem__(self, _):
            return rows

    oracle = Oracle(SampledRows(), nodes=nodes)
    assert oracle.unguarded.max() > 65_535
    assert_exact(result, oracle)


def test_known_answers(shared):
    for name, known in json.loads((shared / "graphs/known-answers.json").read_text()).items():
        if not isinstance(known, dict):
            continue
        columns = "2,3" if name.startswith("primaryschool") else None
        result = dg.analyze(
            dg.open_graph(shared / "graphs" / name, columns=columns), known["radii"]
        )
        assert result.neighbors.tolist() == known["neighbors"]
        assert result.covering_numbers.tolist() == known["covering_numbers"]
        assert [result.centers(r)[:5].tolist() for r in result.radii] == known["first_centers"]


def test_a_job_of_many_tiles_leaves_no_scratch(tmp_path):
    a = random_graph("blocks", 1100)
    result = dg.analyze(a, chunk_size=32, scratch=tmp_path)
    assert np.array_equal(result.neighbors, dg.analyze(a).neighbors)
    assert not list(tmp_path.iterdir())
