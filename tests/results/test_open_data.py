"""A result as other libraries see it, and questions by id."""

import shutil
import warnings

import dask.array as da
import networkx as nx
import numpy as np
import pytest
import xarray as xr
import zarr

import dgraphon as dg
from dgraphon.jobs import analysis, matrices
from dgraphon.results.arrays import ARRAYS, SIDE_NODE, Declared
from dgraphon.stages import products
from tests.naive import Oracle, random_graph
from tests.support.processes import python


def opened(run):
    with warnings.catch_warnings(action="error"):
        return xr.open_zarr(run, group="result").load()


@pytest.mark.parametrize("sample", [None, 20])
@pytest.mark.parametrize("name", [None, "é☃ {}".format, lambda k: 1000 - 7 * k])
def test_xarray_opens_a_run_as_the_result_has_it(name, sample, run):
    network = nx.from_numpy_array(a := random_graph("geometric", 60))
    source = a if name is None else nx.relabel_nodes(network, name)
    result = dg.analyze(source, sample=sample, null=True, output=run)
    data, ids = opened(run), result.node_ids
    xr.testing.assert_identical(data, result.to_xarray())
    assert data["covering_numbers"].dims == ("radius",) and data["neighbors"].dims == ("node",)
    assert data["covering_numbers"].sel(radius=result.radii[3]) == result.covering_numbers[3]
    assert data["node"].values.tolist() == ids[result.nodes].tolist()
    last = ids[result.nodes].tolist()[-1]
    assert ids[data["neighbors"].sel(node=last).item()] == result.neighbor(last)
    assert data.attrs["dgraphon"]["dimension"]["verdict"] == result.dimension.verdict


def test_xarray_needs_no_dgraphon(graph, run):
    dg.analyze(graph, [0.2], output=run)
    script = (
        "import sys, xarray; sys.modules['dgraphon'] = None\n"
        "print(xarray.open_zarr(sys.argv[1], group='result').covering_numbers.values)"
    )
    done = python("-c", script, run)
    assert (done.stdout, done.stderr) == (f"{dg.load_result(run).covering_numbers}\n", "")


@pytest.mark.parametrize("ids", [[1, "a", 2, "b"], [2**70, 1, 2, 3], ["\ud800", "a\0", "", "7"]])
def test_ids_that_zarr_cannot_hold_are_text_there_and_exact_here(ids, run):
    dg.analyze(graph := dg.open_graph(nx.path_graph(ids)), output=run)
    result = dg.load_result(run)
    assert result.node_ids.tolist() == result.graph.node_ids.tolist() == graph.node_ids.tolist()
    assert sorted(map(repr, result.node_ids)) == sorted(map(repr, ids))
    assert all(isinstance(name, str) for name in opened(run)["node"].values)


@pytest.mark.filterwarnings("ignore:Consolidated metadata")
def test_a_replaced_run_is_opened_as_the_new_one(graph, run):
    dg.analyze(graph, null=True, output=run)
    zarr.consolidate_metadata(run)
    result = dg.analyze(random_graph("blocks", 50), [0.3], output=run, force=True)
    xr.testing.assert_equal(opened(run), result.to_xarray())
    root = zarr.open_group(run, mode="r")
    assert root[root.attrs["dgraphon"]["graph"]]["degrees"].shape == (50,)


def test_a_declared_array_reaches_storage_xarray_and_the_table(graph, run, monkeypatch):
    monkeypatch.setitem(ARRAYS, "place", Declared((SIDE_NODE, "axis"), "", "float32", column="x"))
    place, work = np.arange(800.0).reshape(400, 2), analysis.Analysis.run

    def with_place(self, shared):
        record, arrays = work(self, shared)
        return record, arrays | {"place": place}

    monkeypatch.setattr(analysis.Analysis, "run", with_place)
    for sample, axis in ((None, "node"), (50, "side_node")):
        dg.analyze(graph, sample=sample, output=run, force=True)
        assert opened(run)["place"].sel({axis: 7}).values.tolist() == [14, 15]
        table = dg.load_result(run).node_table()
        assert table["x2"].tolist() == (2 * table["id"] + 1).tolist()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["geometric", "sparse"])
@pytest.mark.parametrize("sample", [None, 100])
def test_lazy_matrices_are_dask_arrays_that_read_nothing_until_asked(kind, sample, monkeypatch):
    monkeypatch.setattr(products, "TILE", 40)
    monkeypatch.setattr(matrices, "TILE", 64)
    result = dg.analyze(a := random_graph(kind, 150), sample=sample, rho=0.5)
    oracle = Oracle(a, nodes=result.nodes, rho=0.5)
    assert np.array_equal(result.graph.to_scipy().toarray(), a)
    assert np.array_equal(result.distances(), oracle.distances)
    with monkeypatch.context() as patch:
        patch.setattr("dgraphon.storage.chunks.read_checked", None)
        lazy = result.gram(), result.distance_matrix(), result.graph.to_dask()
    del result  # and with it the last other hold on the temporary graph
    for array, wanted in zip(lazy, (oracle.gram, oracle.distances, a), strict=True):
        assert isinstance(array, da.Array) and array.npartitions > 1
        assert np.array_equal(array.compute(), wanted) and array.compute().dtype == array.dtype
        assert np.array_equal(array[50:, 7].compute(), wanted[50:, 7])


def test_lazy_matrices_of_two_results_are_not_taken_for_each_other(graph):
    one, other = (dg.analyze(graph, rho=rho).distance_matrix() for rho in (1, 0.5))
    assert one.name != other.name and (other - 2 * one).max().compute() == 0


def test_questions_by_id():
    a = random_graph("geometric", 60)
    for name in ("n{}".format, lambda k: 59 - k):
        result = dg.analyze(nx.relabel_nodes(nx.from_numpy_array(a), name), [0.3])
        ids = [name(40), name(2), name(40)]
        at = [result.node_ids.tolist().index(each) for each in ids]
        assert result.indices(ids).tolist() == at
        assert np.array_equal(result.labels(0.3, ids), result.labels(0.3)[at])
        assert np.array_equal(
            result.distances(ids, ids[1], by_id=True), result.distances(at, at[1])
        )
        assert result.neighbor(ids[0]) == result.node_ids[result.neighbors[at[0]]]
        with pytest.raises(dg.InputError, match="No node has the id 'nobody'"):
            result.distances("nobody")


def test_a_number_finds_the_id_that_a_file_gave_as_text(edges):
    result = dg.analyze(edges, [0.3])
    assert result.node_ids[result.indices([17, "4"])].tolist() == ["17", "4"]


@pytest.mark.parametrize("form", ["{:.3g}", "{:.6g}", "{:.8f}", "{!r}"])
def test_a_radius_is_taken_as_it_is_printed(form, runs):
    result = dg.load_result(runs / "resolved")
    for radius, count in zip(result.radii.tolist(), result.covering_numbers, strict=True):
        assert len(result.centers(float(form.format(radius)))) == count


def test_a_folder_with_a_store_and_its_run_can_be_moved(graph, tmp_path):
    stored = dg.open_graph(graph, store=tmp_path / "old" / "data" / "graph")
    result = dg.analyze(stored, [0.3], output=tmp_path / "old" / "runs" / "monday")
    labels = result.labels(0.3)
    # The run alone finds the graph where it was.
    alone = shutil.copytree(tmp_path / "old" / "runs" / "monday", tmp_path / "alone")
    assert np.array_equal(dg.load_result(alone).labels(0.3), labels)
    (tmp_path / "old").rename(tmp_path / "new")
    moved = dg.load_result(tmp_path / "new" / "runs" / "monday")
    assert isinstance(moved.graph, dg.Graph) and np.array_equal(moved.labels(0.3), labels)
    with pytest.raises(dg.InputError, match="is missing"):
        dg.load_result(alone).labels(0.3)
