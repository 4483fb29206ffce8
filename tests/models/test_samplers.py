import itertools
from dataclasses import replace

import cloudpickle
import numpy as np
import pytest
from scipy.spatial.distance import cdist

from dgraphon.errors import InputError
from dgraphon.models import MODELS, Model, make_model, write_null, write_sample
from dgraphon.storage.folder import Folder


@pytest.fixture
def folder(tmp_path):
    names = itertools.count()
    return lambda: Folder(tmp_path / str(next(names)))


def adjacency(graph):
    words = graph.bits(np.arange(graph.n_nodes))
    return np.unpackbits(words.view(np.uint8), axis=1, count=graph.n_nodes, bitorder="little")


def backwards_on_a_worker(function, items, label):
    function = cloudpickle.loads(cloudpickle.dumps(function))
    return ((item, function(item)) for item in reversed(items))


@pytest.mark.parametrize("rho", [1.0, 0.3, 0.005])
@pytest.mark.parametrize("name", MODELS)
def test_degrees_scatter_as_independent_edges_do(folder, name, rho):
    model = make_model(name)
    graph = write_sample(model, folder(), 1200, seed=1, rho=rho)
    a, p = adjacency(graph), rho * model.w(graph.latent, graph.latent)
    np.fill_diagonal(p, 0)
    assert np.array_equal(a, a.T)
    assert not a[p == 0].any() and a[p == 1].all()
    errors, variance = (a - p).sum(axis=1), (p * (1 - p)).sum()
    assert abs(errors.sum()) <= 4 * np.sqrt(2 * variance)
    assert errors @ errors == pytest.approx(variance, rel=0.4)
    assert (graph.info["model"], graph.info["dimension"]) == (name, model.dimension)


def test_edges_of_different_rows_are_uncorrelated(folder):
    a = adjacency(write_sample(make_model("erdos-renyi", p=0.5), folder(), 600, seed=2))
    largest = np.abs(np.linalg.eigvalsh(a - 0.5)).max()
    assert largest == pytest.approx(np.sqrt(600), rel=0.04)


@pytest.mark.parametrize("torus", [False, True])
def test_geometric_graph_follows_its_positions_across_tiles(folder, torus):
    model = make_model("geometric", latent_dim=2, delta=0.2, torus=torus)
    graph = write_sample(model, folder(), 2100, seed=3)
    gaps = [cdist(axis[:, None], axis[:, None]) for axis in graph.latent.T]
    expected = sum(np.minimum(gap, 1 - gap if torus else gap) ** 2 for gap in gaps) <= 0.04
    np.fill_diagonal(expected, False)
    assert np.array_equal(adjacency(graph), expected)


@pytest.mark.parametrize(("name", "n"), [("blocks", 4200), ("power-law", 70_000)])
def test_a_seed_fixes_the_graph_whatever_runs_the_tasks(folder, name, n):
    model = make_model(name)
    first = write_sample(model, folder(), n, seed=4, rho=0.2)
    again = write_sample(model, folder(), n, seed=4, rho=0.2, run=backwards_on_a_worker)
    other = write_sample(model, folder(), n, seed=5, rho=0.2)
    assert first.fingerprint == again.fingerprint != other.fingerprint


def test_power_law_has_the_mean_degree_asked_for(folder):
    graph = write_sample(make_model("power-law", exponent=2.1, mean_degree=10), folder(), 20_000, 6)
    assert graph.degrees.mean() == pytest.approx(10, rel=0.02)
    assert graph.degrees.max() > 1000


def test_block_sizes_and_truth(folder):
    table = [[0.5, 0.5, 0.1], [0.5, 0.5, 0.1], [0.1, 0.1, 0.9]]
    graph = write_sample(
        make_model("blocks", sizes=[1, 2, 7], probabilities=table), folder(), 2000, 7
    )
    assert np.bincount(graph.latent) / 2000 == pytest.approx([0.1, 0.2, 0.7], abs=0.03)
    assert graph.info["blocks"] == 2


@pytest.mark.parametrize("alpha", [0.33, 0.5, 0.75])
def test_holder_distance_grows_like_a_power(alpha):
    grid = np.random.default_rng(0).random(20_000)
    rows = make_model("holder", alpha=alpha).w(np.array([0, 2.0**-8, 2.0**-12]), grid)
    far, near = np.sqrt(((rows[1:] - rows[0]) ** 2).mean(axis=1))
    assert np.log2(far / near) / 4 == pytest.approx(alpha, abs=0.02)


@pytest.mark.parametrize(
    "degrees",
    [
        np.repeat([999, 700, 300], [5, 400, 595]),
        np.repeat([0, 3, 400], [100, 2890, 10]),
        np.full(50, 49),
        np.zeros(20, int),
    ],
    ids=["dense", "hubs", "complete", "empty"],
)
def test_null_model_keeps_expected_degrees(folder, degrees):
    drawn = write_null(degrees, folder(), seed=8).degrees
    for value in np.unique(degrees):
        assert drawn[degrees == value].mean() == pytest.approx(value, rel=0.04)


def uniform(rng, n):
    return rng.random(n)


def test_own_model(folder):
    model = Model(lambda x, y: np.add.outer(x, y) > 1, uniform)
    graph = write_sample(model, folder(), 100, seed=9)
    expected = model.w(graph.latent, graph.latent) & ~np.eye(100, dtype=bool)
    assert np.array_equal(adjacency(graph), expected)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (Model(np.add.outer, uniform), r"in \[0, 1\]"),
        (Model(lambda x, y: np.add.outer(x, y) * np.nan, uniform), "nan"),
        (Model(np.greater.outer, uniform), "symmetric"),
        (Model(lambda x, y: x, uniform), "one probability per pair"),
        (Model(np.minimum.outer, lambda rng, n: rng.random(5)), "100 finite positions"),
    ],
)
def test_faulty_own_model(folder, model, message):
    with pytest.raises(InputError, match=message):
        write_sample(model, folder(), 100, seed=0)


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("lattice", {}, "Choose from"),
        ("product", {"p": 1}, "no parameter p"),
        ("erdos-renyi", {"p": 1.5}, "p must be"),
        ("geometric", {"latent_dim": 0}, "latent_dim"),
        ("geometric", {"delta": float("nan")}, "delta"),
        ("blocks", {"blocks": 3, "sizes": [1, 2]}, "3 positive numbers"),
        ("blocks", {"probabilities": [[0.1, 0.2], [0.3, 0.4]]}, "symmetric"),
        ("blocks", {"probabilities": [[0.1, 0.2], [0.3]]}, "matrix"),
        ("holder", {"alpha": 1}, "alpha"),
    ],
)
def test_bad_parameters(name, parameters, message):
    with pytest.raises(InputError, match=message):
        make_model(name, **parameters)


@pytest.mark.parametrize("bad", [{"n": 2}, {"n": 10.5}, {"seed": -1}, {"rho": 1.5}])
def test_bad_sampling_options(folder, bad):
    with pytest.raises(InputError):
        write_sample(make_model("product"), folder(), **({"n": 10, "seed": 0} | bad))


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("hyperbolic", {"latent_dim": 1, "alpha": 1.3, "exponent": 2.2}),
        ("hyperbolic", {"latent_dim": 3}),
        ("degree-blocks", {"blocks": 3, "mixing": 0.9, "mean_degree": 12}),
        ("degree-blocks", {"blocks": 30, "exponent": 2.4, "mean_degree": 12}),
    ],
)
def test_shortcuts_join_unlikely_and_likely_pairs_as_often_as_w_says(folder, name, parameters):
    model = make_model(name, **parameters)
    graph = write_sample(model, folder(), 2500, seed=4)
    assert graph.layout == "lists"
    pairs = np.triu_indices(2500, 1)
    a, p = adjacency(graph)[pairs], model.w(graph.latent, graph.latent)[pairs]
    band = np.digitize(p, [1e-4, 1e-3, 1e-2, 0.1, 0.5, 0.9])
    found, expected = np.bincount(band, a), np.bincount(band, p)
    assert np.all(np.abs(found - expected) <= 4 * np.sqrt(expected) + 1)


@pytest.mark.parametrize("torus", [False, True])
def test_a_sparse_geometric_graph_is_the_one_that_tiles_give(folder, torus):
    model = make_model("geometric", latent_dim=2, delta=0.03, torus=torus)
    quick = write_sample(model, folder(), 1500, seed=5, rho=0.6)
    slow = write_sample(replace(model, shortcut=None), folder(), 1500, seed=5, rho=0.6)
    assert (quick.layout, slow.layout) == ("lists", "bits")
    assert quick.fingerprint == slow.fingerprint


@pytest.mark.parametrize("name", ["sparse-geometric", "hyperbolic", "degree-blocks"])
def test_sparse_models_have_the_mean_degree_asked_for(folder, name):
    graph = write_sample(make_model(name, mean_degree=9), folder(), 30_000, seed=6)
    assert graph.degrees.mean() == pytest.approx(9, rel=0.05)
