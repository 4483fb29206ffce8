"""Stores of format 1, which every later version must open."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import zarr

import dgraphon as dg
from dgraphon.storage.group import digest

STORES = Path(__file__).with_name("format-1")
FACTS = json.loads((STORES / "facts.json").read_text())


def rewrite(path, change):
    group = json.loads(path.read_text())
    change(record := group["attributes"]["dgraphon"])
    group["attributes"]["sha256"] = digest(record)
    path.write_text(json.dumps(group))


def test_a_graph_of_bits_opens_and_keeps_its_fingerprint():
    graph = dg.open_graph(STORES / "graph-bits")
    words = zarr.open_array(STORES / "graph-bits" / "bits", mode="r")[:]
    matrix = np.unpackbits(words.view(np.uint8), axis=1, count=200, bitorder="little")
    assert np.array_equal(graph.degrees, matrix.sum(axis=1)) and len(graph.latent) == 200
    assert dg.open_graph(matrix).store.fingerprint == graph.store.fingerprint
    assert dg.analyze(graph).neighbors.tolist() == FACTS["run"]["neighbors"]


def test_a_graph_of_lists_opens():
    graph = dg.open_graph(STORES / "graph-lists")
    assert (graph.store.layout, graph.n_nodes, graph.n_edges) == ("lists", 300, 600)
    assert graph.node_ids[7] == "node 007"
    assert graph.store.lists(np.array([0, 7]))[1].tolist() == [1, 2, 298, 299, 5, 6, 8, 9]


@pytest.mark.parametrize("name", FACTS)
def test_a_run_opens_and_answers_questions(name):
    result, facts = dg.load_result(STORES / name), FACTS[name]
    for array in ("radii", "covering_numbers", "neighbors"):
        assert getattr(result, array).tolist() == facts[array]
    assert (result.dimension.verdict, result.blocks) == (facts["verdict"], facts["blocks"])
    assert result.labels(result.radii[-2]).tolist() == facts["labels"]
    assert result.distances(result.nodes[:3], result.nodes[-3:]).tolist() == facts["distances"]
    assert facts["verdict"] in str(result).lower()
    assert not dg.compare([STORES / name, result]).changed


def test_unknown_and_absent_fields_are_borne_and_a_later_format_is_refused(tmp_path):
    run = shutil.copytree(STORES / "run", tmp_path / "run")
    (path,) = run.glob("result-*/zarr.json")
    rewrite(path, lambda record: record["dimension"].update(added_later=1))
    rewrite(path, lambda record: record["dimension"].pop("correlation"))
    assert dg.load_result(run).dimension.correlation is None
    rewrite(path, lambda record: record.update(format=3))
    with pytest.raises(dg.InputError, match=r"format version 3.*Upgrade"):
        dg.load_result(run)
