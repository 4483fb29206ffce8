"""The latent dimension, the groups and the map, on graphs that networkx and SciPy make."""

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import Delaunay, cKDTree, procrustes
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score

import dgraphon as dg
from benchmarks import latent_cases
from dgraphon.jobs.questions import on_threads
from dgraphon.jobs.structure import find_structure
from dgraphon.planning import structure as sizes
from tests.naive import KINDS, random_graph, symmetric


def search(source, side=None, **options):
    """The stage alone, without the exact ones."""
    store = (source if isinstance(source, dg.Graph) else dg.open_graph(source, **options)).store
    return on_threads(store, lambda runner: find_structure(runner, store.side(side), 0))


def joined(pairs, n):
    return sp.coo_array((np.ones(len(pairs)), np.transpose(pairs)), shape=(n, n))


def nearest(points, k):
    near = cKDTree(points).query(points, k + 1)[1][:, 1:]
    return np.c_[np.repeat(np.arange(len(points)), k), near.ravel()]


def assert_dimension(found, truth):
    latent = found.latent
    assert latent.verdict == "resolved", latent.reason
    assert latent.value == pytest.approx(truth, rel=0.1)
    assert latent.low < latent.value < latent.high < latent.low + 1


@pytest.mark.parametrize(
    ("model", "n", "parameters"),
    [
        ("sparse-geometric", 3000, {"latent_dim": 1, "mean_degree": 20}),
        ("sparse-geometric", 6000, {"latent_dim": 3}),
        ("sparse-geometric", 6000, {"latent_dim": 2, "mean_degree": 200, "rho": 0.06}),
        ("sparse-geometric", 6000, {"latent_dim": 2, "mean_degree": 600, "rho": 0.05}),
        ("hyperbolic", 6000, {"latent_dim": 2, "exponent": 2.3}),
        ("geometric", 1500, {"latent_dim": 2}),
        ("geometric", 2000, {"latent_dim": 4}),
        ("gaussian", 2000, {"latent_dim": 3}),
    ],
)
def test_models_get_the_dimension_of_their_space(model, n, parameters):
    assert_dimension(search(dg.sample_graph(model, n, **parameters)), parameters["latent_dim"])


@pytest.mark.parametrize(
    ("graph", "truth"),
    [
        (lambda: nx.cycle_graph(1200), 1),
        (lambda: nx.cycle_graph(200), 1),
        (lambda: nx.grid_2d_graph(15, 15), 2),
        (lambda: nx.hexagonal_lattice_graph(30, 30), 2),
        (lambda: nx.grid_graph([14, 14, 14]), 3),
        (lambda: nx.watts_strogatz_graph(3000, 12, 0.05, seed=1), 1),
        (lambda: nx.disjoint_union_all([nx.grid_2d_graph(30, k) for k in (25, 30, 35)]), 2),
    ],
)
def test_lattices_with_long_edges_or_in_pieces(graph, truth):
    assert_dimension(search(nx.convert_node_labels_to_integers(graph())), truth)


@pytest.mark.parametrize("seed", [0, 3, 4, 5])
def test_the_fuzz_around_hubs_is_no_second_dimension(seed):
    circle = dg.sample_graph("hyperbolic", 1200, seed=seed, latent_dim=1, exponent=2.3)
    latent = search(circle).latent
    assert latent.verdict == "unresolved" or latent.value == pytest.approx(1, rel=0.1)


@pytest.mark.parametrize("seed", [1, 2, 7, 12, 13])
@pytest.mark.parametrize(
    ("draw", "settings", "truth"),
    [(latent_cases.hyperbolic, (1, 25, 2.3, 5), 1), (latent_cases.gravity, (25, 2.1, 1.5), 2)],
)
def test_scales_that_disagree_give_the_right_dimension_or_none(draw, settings, truth, seed):
    latent = search(draw(np.random.default_rng(seed), 1000, *settings)).latent
    assert latent.value is None or latent.value == pytest.approx(truth, rel=0.1)


def test_nodes_that_seek_their_opposites():
    x = np.random.default_rng(0).normal(size=(4000, 3))
    x /= np.linalg.norm(x, axis=1, keepdims=True)
    far = cKDTree(x).query(-x, 10)[1]
    assert_dimension(search(joined(np.c_[np.repeat(np.arange(4000), 10), far.ravel()], 4000)), 2)


def test_a_space_seen_from_one_side_or_through_directions(monkeypatch):
    monkeypatch.setattr(sizes, "_LOCAL_NODES", 0)
    monkeypatch.setattr(sizes, "BLOCK_LINKS", 20_000)
    rng = np.random.default_rng(0)
    users, items = rng.random((3000, 2)), rng.random((800, 2))
    liked = cKDTree(items).query(users, 5)[1]
    table = sp.coo_array((np.ones(15000), (np.repeat(np.arange(3000), 5), liked.ravel())))
    for side, points in (("left", users), ("right", items)):
        assert_dimension(found := search(table, side, bipartite=True), 2)
        assert procrustes(points, found.embedding[:, :2])[2] < 0.05
    assert_dimension(found := search(joined(nearest(users, 6), 3000), directed=True), 2)
    assert procrustes(users, found.embedding[:, :2])[2] < 0.05


def test_the_crumbs_of_a_plane_are_not_taken_for_lines():
    assert search(dg.sample_graph("sparse-geometric", 20_000, mean_degree=4)).latent.value is None


def test_a_space_of_many_dimensions_gets_a_lower_bound():
    latent = search(joined(nearest(np.random.default_rng(0).random((5000, 12)), 10), 5000)).latent
    assert (latent.verdict, latent.value) == ("unresolved", None)
    assert 4 <= latent.low <= 12


@pytest.mark.parametrize(
    "graph",
    [
        lambda: dg.sample_graph("erdos-renyi", 1000),
        lambda: dg.sample_graph("erdos-renyi", 4000, p=0.0005),
        lambda: dg.sample_graph("power-law", 4000, exponent=2.1, mean_degree=30),
        lambda: dg.sample_graph("product", 1000),
        lambda: nx.barabasi_albert_graph(3000, 1, seed=0),
        lambda: nx.random_regular_graph(3, 3000, seed=0),
        lambda: nx.star_graph(500),
        lambda: nx.complete_graph(60),
        lambda: nx.empty_graph(5),
        lambda: nx.complete_graph(3),
    ],
)
def test_degree_alone_is_no_structure(graph):
    found = search(graph())
    assert (found.latent.verdict, found.latent.value, found.n_groups) == ("none", None, 1)


@pytest.mark.parametrize(
    "graph",
    [
        lambda: nx.powerlaw_cluster_graph(3000, 3, 0.9, seed=0),
        lambda: nx.random_labeled_tree(3000, seed=0),
        lambda: nx.caveman_graph(300, 10),
        lambda: nx.relaxed_caveman_graph(150, 20, 0.05, seed=0),
        lambda: nx.projected_graph(nx.bipartite.random_graph(2000, 400, 0.004, 0), range(2000)),
        lambda: random_graph("twins", 750),
        lambda: joined(nearest(load_digits().data, 10), 1797),
    ],
)
def test_clumps_and_trees_fill_no_space(graph):
    assert search(graph()).latent.verdict != "resolved"


@pytest.mark.parametrize(("blocks", "mixing"), [(2, 0.15), (7, 0.3), (40, 0.2), (3, 0.99)])
def test_degree_corrected_blocks_are_counted_and_found(blocks, mixing):
    graph = dg.sample_graph("degree-blocks", 6000, blocks=blocks, mixing=mixing, exponent=2.6)
    found = search(graph)
    assert (found.latent.verdict, found.n_groups, found.more_groups) == ("groups", blocks, False)
    assert adjusted_rand_score(graph.latent[:, 0], found.groups) > 0.95


def test_a_small_group_in_a_large_graph_gets_its_label(monkeypatch):
    monkeypatch.setattr(sizes, "_LOCAL_NODES", 0)
    rng = np.random.default_rng(0)
    pairs = np.r_[rng.integers(0, 30_000, (150_000, 2)), rng.integers(0, 60, (900, 2))]
    found = search(joined(pairs, 30_000))
    assert found.n_groups == 2
    assert adjusted_rand_score(np.arange(30_000) < 60, found.groups) > 0.95


def test_kinds_of_user_and_kinds_of_direction():
    rng = np.random.default_rng(0)
    kinds, topics = rng.integers(0, 3, 1500), rng.integers(0, 3, 400)
    likes = rng.random((1500, 400)) < np.where(kinds[:, None] == topics, 0.08, 0.01)
    follows = rng.random((1500, 1500)) < 0.02 * ((kinds[:, None] + 1) % 3 == kinds) + 0.002
    for found, truth in (
        (search(likes, "left", bipartite=True), kinds),
        (search(likes, "right", bipartite=True), topics),
        (search(follows, directed=True), kinds),
    ):
        assert (found.latent.verdict, found.n_groups) == ("groups", 3)
        assert adjusted_rand_score(truth, found.groups) > 0.9


@pytest.mark.parametrize("half", [2, 3, 40])
def test_a_complete_graph_on_two_sides_is_two_groups_at_most(half):
    assert search(nx.complete_bipartite_graph(half, half)).n_groups <= 2
    assert search(np.ones((half + 1, half + 2)), bipartite=True).latent.verdict == "none"


def test_groups_do_not_follow_the_numbers_of_the_nodes():
    groups = search(dg.sample_graph("holder", 2000)).groups
    early, late = (np.bincount(part, minlength=groups.max() + 1) for part in groups.reshape(2, -1))
    assert np.all(abs(early - late) < 4 * np.sqrt(early + late))


def test_refining_leaves_no_stump_of_a_group():
    novel = nx.les_miserables_graph()
    for graph in (nx.Graph(novel.edges), nx.to_numpy_array(novel) > 0):
        assert np.bincount(search(graph).groups).min() > 4


def test_too_many_groups_are_at_least_so_many():
    result = dg.analyze(dg.sample_graph("degree-blocks", 4000, blocks=100, mixing=0.1), sample=50)
    assert result.more_groups and 40 < result.n_groups <= 100
    assert f"at least {result.n_groups} groups" in str(result).partition("\n")[0]


@pytest.fixture(scope="module")
def mesh():
    points = np.random.default_rng(0).random((4000, 2)) * [3, 1]
    pairs = np.vstack([Delaunay(points).simplices[:, pair] for pair in ([0, 1], [1, 2], [0, 2])])
    short = np.linalg.norm(np.subtract(*points[pairs.T]), axis=1) < 0.06
    return points, joined(pairs[short], 4000)


def test_the_map_of_a_long_mesh_is_its_shape(mesh):
    result = dg.analyze(mesh[1], sample=50)
    assert procrustes(mesh[0], result.embedding())[2] < 0.02
    assert "dimension 2.0" in str(result).partition("\n")[0]
    assert result.latent.profile.query("used").dimension.between(1.8, 2.2).all()
    # Its groups are regions.
    middles = [mesh[0][result.groups(3) == k, 0].mean() for k in range(3)]
    assert np.sort(middles) == pytest.approx([0.5, 1.5, 2.5], abs=0.2)


@pytest.mark.parametrize("model", ["geometric", "gaussian"])
def test_the_map_of_a_dense_square_is_a_square(model):
    graph = dg.sample_graph(model, 1500, latent_dim=2)
    assert procrustes(graph.latent, search(graph).embedding[:, :2])[2] < 0.02


def test_a_large_graph_is_read_on_its_skeleton_in_narrow_panels(mesh, monkeypatch):
    small = {
        "SKELETON_NODES": 2000,
        "_PANELS": {},
        "_LOCAL_NODES": 0,
        "KEPT_BYTES": 0,
        "BLOCK_LINKS": 20_000,
        "LEAST_CONTRACTED": 1,
    }
    for name, value in small.items():
        monkeypatch.setattr(sizes, name, value)
    assert_dimension(found := search(mesh[1]), 2)
    assert procrustes(mesh[0], found.embedding[:, :2])[2] < 0.03
    assert len(np.unique(found.embedding, axis=0)) > 3900


def test_pieces_are_drawn_apart_and_grouped_apart():
    pieces = [nx.grid_2d_graph(30, 30), nx.grid_2d_graph(20, 25), nx.cycle_graph(300)]
    result = dg.analyze(nx.disjoint_union_all(pieces), sample=50)
    truth = np.repeat([0, 1, 2], [900, 500, 300])
    np.testing.assert_array_equal(result.groups(3), truth)
    places = result.embedding().to_numpy()
    assert np.all(truth[cKDTree(places).query(places, 2)[1][:, 1]] == truth)


@pytest.fixture(scope="module")
def nested():
    """Two families of three blocks, with names for ids and ten isolated nodes."""
    block = np.arange(1200) // 200
    near = np.where(block[:, None] // 3 == block // 3, 0.012, 0.001)
    a = np.random.default_rng(0).random((1200, 1200)) < np.where(block[:, None] == block, 0.1, near)
    graph = nx.from_numpy_array(np.pad(symmetric(a), (0, 10)))
    return block, dg.open_graph(nx.relabel_nodes(graph, lambda node: f"n{node}"))


def test_a_stored_sample_has_groups_and_places_for_all_nodes(nested, run, shell):
    block, graph = nested
    dg.analyze(graph, sample=100, output=run)
    result = dg.load_result(run)
    assert result.n_groups == 6 and str(result).startswith("The nodes fall into 6 groups")
    for k, truth in ((None, block), (2, block // 3), (1, 0 * block)):
        labels = result.groups(k)
        assert adjusted_rand_score(truth, labels[:1200]) > 0.98 and np.all(labels[1200:] == -1)
    assert set(result.groups(9)) == {-1, *range(9)}
    for dimensions in (1, 8, 20):
        frame = result.embedding(dimensions)
        assert frame.shape == (1210, dimensions) and list(frame.index) == list(graph.node_ids)
        assert np.isfinite(frame.to_numpy()).all()
    table = result.node_table()
    np.testing.assert_array_equal(table["group"], result.groups()[result.nodes])
    np.testing.assert_allclose(table[["x1", "x2"]], result.embedding().loc[table["id"]])
    for ask, value in ((result.groups, 0), (result.groups, 5000), (result.embedding, 65)):
        with pytest.raises(dg.InputError, match="must be"):
            ask(value)


def test_the_answer_is_the_same_however_the_job_runs(nested, mesh):
    from distributed import Client

    sources = nested[1], dg.open_graph(mesh[1]), dg.sample_graph("geometric", 700)
    alone = [search(source) for source in sources]
    with Client(
        processes=False, protocol="tcp", host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as client:
        for source, here in zip(sources, alone, strict=True):
            there = dg.analyze(source, client=client, chunk_size=96, rho=0.9, sample=50).structure
            assert here[:4] == there[:4]
            for mine, theirs in zip(here[4:], there[4:], strict=True):
                np.testing.assert_array_equal(mine.astype(theirs.dtype), theirs)


@settings(max_examples=25)
@given(st.sampled_from(KINDS), st.integers(3, 90), st.sampled_from(["", "directed", "bipartite"]))
def test_any_small_graph_gets_a_whole_answer(kind, n, option):
    a = random_graph(kind, n, n)
    a = {"": a, "directed": np.triu(a), "bipartite": a[:, : n // 2 + 2]}[option]
    linked = a.any(axis=1) | (option == "directed" and a.any(axis=0))
    found = search(sp.csr_array(a), **({option: True} if option else {}))
    assert set(found.groups[linked]) == set(range(found.n_groups if linked.any() else 0))
    assert np.all(found.groups[~linked] == -1) and not found.embedding[~linked].any()
    assert found.embedding.shape == (n, 8) and np.isfinite(found.embedding).all()
    assert (found.latent.value is None) == (found.latent.verdict != "resolved")


@pytest.mark.parametrize(
    ("name", "truth"), [("county-adjacency", 2), ("coil20-knn6", 1), ("openflights", 2)]
)
def test_public_networks(shared, name, truth):
    pairs = np.loadtxt(shared / "geometry" / f"{name}.edges.gz", usecols=(0, 1), dtype=int)
    assert_dimension(search(joined(pairs, pairs.max() + 1)), truth)


def test_the_senators_split_by_party(shared):
    import pandas as pd

    truth = pd.read_csv(shared / "geometry" / "senate-109.truth.csv")
    pairs = np.loadtxt(shared / "geometry" / "senate-109.edges.gz", usecols=(0, 1), dtype=int)
    votes = sp.csr_array(joined(pairs, len(truth)) + joined(pairs[:, ::-1], len(truth)))
    senators = truth["party"].notna().to_numpy()
    result = dg.analyze(votes[senators][:, ~senators], bipartite=True)
    assert adjusted_rand_score(truth["party"][senators] == "R", result.groups(2)) > 0.85
