"""Files from elsewhere, against the outcomes listed beside them."""

import json

import pytest

from dgraphon.errors import InputError


@pytest.mark.parametrize("folder", ["graphs", "inputs", "tables"])
def test_public_files(read, shared, folder):
    for name, expected in json.loads((shared / folder / "expected.json").read_text()).items():
        ends = [k + 1 for k in expected.get("endpoint_columns", ())]
        try:
            graph = read(shared / folder / name, columns=ends or None)
        except InputError as error:
            assert expected.get("refuse") or expected.get("refusal_acceptable"), name
            assert expected.get("refusal_names", "") in str(error)
            continue
        assert not expected.get("refuse"), name
        found = {
            **graph.info,
            "nodes": graph.n,
            "edges": graph.store.n_edges,
            "isolated_nodes": (graph.store.degrees == 0).sum(),
        }
        assert all(found[key] == expected[key] for key in found.keys() & expected), name
        if "edge_list" in expected:
            assert sorted(map(str, graph.ids)) == sorted(expected["node_labels"])
            edges = {frozenset(map(str, edge)) for edge in graph.edges}
            assert edges == set(map(frozenset, expected["edge_list"]))
