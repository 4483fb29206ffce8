"""Two sides and directions, through everything that comes after the stages."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.stats
import xarray as xr

import dgraphon as dg
from dgraphon.execution.threads import Threads
from dgraphon.inference.packing import Separation
from dgraphon.jobs import null
from dgraphon.storage.folder import Folder
from tests.support.graphs import planted, stored

# Three kinds that point round a circle. Without directions they are all alike.
ROUND = 0.05 + 0.75 * np.roll(np.eye(3), 1, axis=1)
CASES = [("bipartite", "left"), ("bipartite", "right"), ("directed", None)]


def rows_of(kind, side, matrix):
    rows = np.hstack([matrix, matrix.T]) if kind == "directed" else matrix
    return (rows.T if side == "right" else rows).astype(float)


@pytest.mark.parametrize(("kind", "side"), CASES)
@pytest.mark.parametrize("thinning", [1, 0.03])
def test_every_question_has_the_matrix_of_its_definition(kind, side, thinning, tmp_path):
    matrix = planted(kind, 90, 90 if kind == "directed" else 140, thinning * ROUND)
    graph, rows = stored(tmp_path / "graph", kind, matrix), rows_of(kind, side, matrix)
    assert np.array_equal(graph.to_scipy().toarray(), matrix)
    assert np.array_equal(graph.to_dask().compute(), matrix)
    dg.analyze(graph, side=side, null=True, output=tmp_path / "run")
    result = dg.load_result(tmp_path / "run")
    assert result.nodes.tolist() == [k + 90 * (side == "right") for k in range(len(rows))]
    assert not result.is_sample and result.graph.kind == kind
    gram = rows @ rows.T
    d = result.norms[:, None] + result.norms - 2 * gram
    assert np.array_equal(result.gram().compute(), gram)
    for found in (result.distances(), result.distance_matrix().compute()):
        assert np.array_equal(found, np.sqrt(np.maximum(d, 0) / rows.shape[1]))
    radius = result.radii[-4]
    centers = result.centers(radius) - result.nodes[0]
    assert np.array_equal(result.node_table(radius)["label"], d[:, centers].argmin(axis=1))
    assert (result.lower_bounds <= result.covering_numbers).all()
    page = Path(dg.write_report(result)).read_text(encoding="utf-8")
    assert ("Block model at" in page) == (kind == "directed") and "left out" not in page
    assert dg.plan(graph, side=side).work.nodes == rows.shape[1]


@pytest.mark.parametrize(("kind", "side"), CASES)
def test_planted_kinds_are_certified_and_the_null_model_has_one(kind, side, tmp_path):
    matrix = planted(kind, 600, 600 if kind == "directed" else 750, ROUND)
    result = dg.analyze(stored(tmp_path, kind, matrix), [0.25], side=side, null=True)
    assert (result.covering_numbers[0], result.null_covering_numbers[0]) == (3, 1)
    test = dg.packing_test(result, k=2, radius=0.1)
    assert test.reject and sorted(test.witnesses[:, 0] % 3) == [0, 1, 2]
    if kind == "directed":
        model = result.block_model(0.25)
        truth = ROUND[np.ix_(model.centers % 3, model.centers % 3)]
        np.testing.assert_allclose(model.probabilities, truth, atol=0.02)
    else:
        with pytest.raises(dg.InputError, match="no block model"):
            result.block_model(0.25)


@pytest.mark.parametrize("kind", ["undirected", "bipartite", "directed"])
@pytest.mark.parametrize("p", [0.02, 0.3, 0.9])
def test_the_limits_on_a_count_fail_no_more_often_than_their_level(kind, p):
    """For directions the worst case: every arc is returned, so that a node adds 0 or 2."""
    step, trials = 1 + (kind == "directed"), 200 - 2 * (kind != "bipartite")
    bound = Separation("binomial", kind, 200 * step, 3, trials * step, alpha=0.06)
    chances = scipy.stats.binom.pmf(np.arange(trials + 1), trials, p)
    for missed in (bound._low[::step] > p, bound._high[::step] < p):
        assert chances[missed].sum() <= 0.01
    assert chances[bound._high[::step] < p + 0.02].sum() > 1e-4  # and they are not idle


@pytest.mark.parametrize("kind", ["bipartite", "directed"])
def test_the_null_model_keeps_the_degrees_at_both_ends(kind, tmp_path, monkeypatch):
    monkeypatch.setattr(null, "_BLOCK_ENTRIES", 5000)
    rng = np.random.default_rng(0)
    tails, heads = rng.pareto(1.5, 400) + 0.2, rng.pareto(1.5, 400 if kind == "directed" else 900)
    matrix = rng.random((len(tails), len(heads))) < 0.04 * np.outer(tails, heads)
    np.fill_diagonal(matrix, False)
    graph = stored(tmp_path / "graph", kind, matrix)
    drawn = null.draw_null(graph.store, 0, Threads(), Folder(tmp_path / "null"))
    again = dg.open_graph(tmp_path / "null").to_scipy().toarray()
    assert np.array_equal(stored(tmp_path / "again", kind, again).store.hashes, drawn.hashes)
    assert kind != "directed" or not again.diagonal().any()
    for axis in (0, 1):
        wanted = matrix.sum(axis)
        assert (np.abs(again.sum(axis) - wanted) <= 2 + 4 * np.sqrt(wanted)).all()
    assert again.sum() == pytest.approx(matrix.sum(), rel=0.03)


def test_an_id_on_both_sides_means_the_analysed_one(tmp_path, shell):
    table = pd.DataFrame(planted("bipartite", 6, 9, ROUND), [*"abcdef"], [*"abcdefghi"])
    stored("graph", "bipartite", table)
    text = shell.text("analyze graph --side right -o run")
    assert "6 left nodes, 9 right nodes" in text and "the 9 right nodes" in text
    result = dg.load_result("run")
    assert result.indices(["b", "i"]).tolist() == [7, 14]
    assert xr.open_zarr("run", group="result")["nodes"].sel(node="b") == 7
    with pytest.raises(dg.InputError, match="not on the analysed side"):
        result.distances([0], [7])
    assert "side cannot apply" in shell.mistake("test run --side left")
    assert shell.json("analyze graph")["options"]["side"] == "left"
    assert shell.json("plan graph --side right")["nodes"] == 6


def test_a_side_that_cannot_be_analysed_is_refused(tmp_path):
    with pytest.raises(dg.InputError, match="--bipartite"):
        dg.analyze(1 - np.eye(4), side="left")
    with pytest.raises(dg.InputError, match="left or right"):
        dg.analyze(1 - np.eye(4), side="users")
    graph = stored(tmp_path, "bipartite", planted("bipartite", 2, 30, ROUND))
    with pytest.raises(dg.InputError, match="left side has 2"):
        dg.analyze(graph)
