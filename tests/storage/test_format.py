"""Stores of each released format, which every later version must open."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
import zarr

import dgraphon as dg
from dgraphon.storage.group import digest

FORMAT_1, FORMAT_2 = FORMATS = [Path(__file__).with_name(f"format-{k}") for k in (1, 2)]
FACTS = {
    stores / name: facts
    for stores in FORMATS
    for name, facts in json.loads((stores / "facts.json").read_text()).items()
}
each_format = pytest.mark.parametrize("stores", FORMATS, ids=lambda path: path.name)


def rewrite(path, change):
    group = json.loads(path.read_text())
    change(record := group["attributes"]["dgraphon"])
    group["attributes"]["sha256"] = digest(record)
    path.write_text(json.dumps(group))


@each_format
def test_a_graph_of_bits_opens_and_keeps_its_fingerprint(stores):
    graph = dg.open_graph(stores / "graph-bits")
    words = zarr.open_array(stores / "graph-bits" / "bits", mode="r")[:]
    matrix = np.unpackbits(words.view(np.uint8), axis=1, count=200, bitorder="little")
    assert np.array_equal(graph.degrees, matrix.sum(axis=1)) and len(graph.latent) == 200
    assert dg.open_graph(matrix).store.fingerprint == graph.store.fingerprint
    assert dg.analyze(graph).neighbors.tolist() == FACTS[stores / "run"]["neighbors"]


@each_format
def test_a_graph_of_lists_opens(stores):
    graph = dg.open_graph(stores / "graph-lists")
    assert (graph.store.layout, graph.n_nodes, graph.n_edges) == ("lists", 300, 600)
    assert graph.node_ids[7] == "node 007"
    assert graph.store.lists(np.array([0, 7]))[1].tolist() == [1, 2, 298, 299, 5, 6, 8, 9]


def test_a_graph_with_ids_has_one_fingerprint_in_both_formats():
    old, new = (dg.open_graph(stores / "graph-lists").store for stores in FORMATS)
    assert old.fingerprint == new.fingerprint
    assert xr.open_zarr(new.folder.url, consolidated=False)["node_ids"].values[7] == "node 007"


@pytest.mark.parametrize("run", FACTS, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_a_run_opens_and_answers_questions(run, tmp_path):
    result, facts = dg.load_result(run), FACTS[run]
    for array in ("radii", "covering_numbers", "neighbors"):
        assert getattr(result, array).tolist() == facts[array]
    assert (result.dimension.verdict, result.blocks) == (facts["verdict"], facts["blocks"])
    assert result.labels(result.radii[-2]).tolist() == facts["labels"]
    assert result.distances(result.nodes[:3], result.nodes[-3:]).tolist() == facts["distances"]
    assert facts["verdict"] in str(result).lower()
    assert not dg.compare([run, result]).changed
    assert result.distance_matrix()[:3, -3:].compute().tolist() == facts["distances"]
    data = result.to_xarray()
    assert data["covering_numbers"].values.tolist() == facts["covering_numbers"]
    assert data["node"].values.tolist() == result.graph.node_ids[result.nodes].tolist()
    if run.parent != FORMAT_1:
        assert [result.latent.verdict, result.groups().tolist()] == facts["structure"]
        xr.testing.assert_equal(xr.open_zarr(run, group="result"), data)
    assert "left out" not in Path(dg.write_report(run, tmp_path / "page.html")).read_text("utf-8")


def test_a_run_of_format_1_is_analysed_to_the_same_answers_and_can_be_replaced(tmp_path):
    run = shutil.copytree(FORMAT_1 / "run", tmp_path / "run")
    old = dg.load_result(run)
    with pytest.raises(dg.InputError, match="--force"):
        dg.analyze(old.graph, output=run)
    dg.analyze(old.graph, output=run, force=True, null=True, max_dimension=2)
    new = dg.load_result(run)
    for name in old.arrays.keys() - {"above_noise_floor"}:
        np.testing.assert_array_equal(new.arrays[name], old.arrays[name], name)
    assert new.graph.n_edges == old.n_edges
    assert [path.name for path in run.glob("result*")] == ["result"]


def test_a_run_of_format_1_finds_its_groups_when_asked(tmp_path):
    run = shutil.copytree(FORMAT_1 / "run", tmp_path / "run")
    old = dg.load_result(run)
    new = dg.analyze(old.graph)
    assert old.structure is None and (old.latent, old.n_groups) == (new.latent, 2)
    assert old.embedding().equals(new.embedding())
    np.testing.assert_array_equal(old.node_table()["group"], new.groups())


def test_unknown_and_absent_fields_are_borne_and_a_later_format_is_refused(tmp_path):
    run = shutil.copytree(FORMAT_1 / "run", tmp_path / "run")
    (path,) = run.glob("result-*/zarr.json")
    rewrite(path, lambda record: record["dimension"].update(added_later=1))
    rewrite(path, lambda record: record["dimension"].pop("correlation"))
    assert dg.load_result(run).dimension.correlation is None
    rewrite(path, lambda record: record.update(format=3))
    with pytest.raises(dg.InputError, match=r"format version 3.*Upgrade"):
        dg.load_result(run)
