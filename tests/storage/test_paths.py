"""Paths as users give them, and files of theirs among ours."""

import gc
import os
import resource
import shutil
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import zarr

import dgraphon as dg
from dgraphon.storage import folder as folder_module
from dgraphon.storage.folder import Folder
from tests.support.runs import TILED, answer, files, kinds


def test_dots_after_a_link_lead_where_the_system_goes(shell, edges, tmp_path):
    (tmp_path / "far" / "deep").mkdir(parents=True)
    (tmp_path / "link").symlink_to(tmp_path / "far" / "deep")
    dg.sample_graph("blocks", 50, store="graph")
    dg.sample_graph("blocks", 60, store="far/graph")
    Path("nodes.csv").write_text("mine")
    Path("edges.csv").write_text("1,2\n2,3\n")
    shutil.copy(edges, "far")
    assert dg.open_graph("link/../edges.csv").n_nodes == 400
    assert dg.open_graph("link/../edges*.csv").n_nodes == 400
    assert shell.json("analyze link/../graph -o link/../run")["nodes"] == 60
    shell.run("export link/../run nodes link/../nodes.csv --force")
    assert Path("nodes.csv").read_text() == "mine" and Path("far/nodes.csv").exists()
    for path in (
        "link/..",
        "link/../",
        "link/..//graph",
        "../x",
        "..",
        "/..",
        "/../x",
        "link/../..",
    ):
        assert Folder(path).url == os.path.realpath(path)
    # Other hosts may know the link, and not its target.
    assert Folder("link/x").url == f"{tmp_path}/link/x"


def test_backslashes_as_on_windows(edges, run, expected, temp, monkeypatch):
    """Windows takes either slash and gives back its own. Here, only the giving back is imitated."""

    def backwards(path):
        return path.replace("/", "\\")

    windows = mock.Mock(wraps=os, sep="\\", path=mock.Mock(wraps=os.path))
    windows.path.abspath = lambda path: backwards(os.path.abspath(path))
    windows.walk = lambda top: (
        (top + backwards(at[len(top) :]), *rest) for at, *rest in os.walk(top)
    )
    monkeypatch.setattr(folder_module, "os", windows)
    dg.analyze(edges, output=run, null=True, **TILED)
    dg.analyze(edges, output=run, force=True, **TILED)
    assert answer(run) == expected["edges"]
    assert kinds(run) == ["graph", "result", "zarr.json"] and not list(temp.iterdir())


@pytest.mark.parametrize("damaged", [False, True])
def test_replacing_a_graph_deletes_only_its_own_arrays(damaged, graph, edges, tmp_path):
    store = tmp_path / "graph"
    dg.open_graph(edges, store=store)
    zarr.create_array(store / "latent", data=np.arange(5))
    mine = files(store / "latent")
    for name in ("neighbors", "notes.txt", "degrees/notes.txt"):
        (store / name).write_text("mine")
        mine[store / name] = b"mine"
    if damaged:
        (store / "zarr.json").write_text("{")
    assert dg.open_graph(1 - np.eye(4), store=store, force=True).latent is None
    assert mine.items() <= (before := files(store)).items() and not (store / "node_ids").exists()
    # This one has an array of that name.
    with pytest.raises(dg.InputError, match="latent is not dgraphon's"):
        dg.open_graph(graph, store=store, force=True)
    assert files(store) == before
    dg.open_graph(store, store=tmp_path / "copy")
    assert b"mine" not in files(tmp_path / "copy").values()


def test_replacing_a_result_keeps_a_file_put_in_it(graph, run, expected):
    dg.analyze(graph, [0.2], output=run)
    (run / "result" / "notes.txt").write_text("mine")
    dg.analyze(graph, output=run, force=True)
    assert (run / "result" / "notes.txt").read_text() == "mine"
    assert answer(run) == expected["graph"] and kinds(run) == ["result", "zarr.json"]


def test_live_graphs_hold_no_file_each(temp):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (len(os.listdir("/dev/fd")) + 20, limits[1]))
    try:
        graphs = [dg.open_graph(1 - np.eye(3)) for _ in range(30)]
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert all(graph.to_scipy().nnz == 6 for graph in graphs)
    del graphs[1:]
    gc.collect()
    assert len(list(temp.glob("*/*/graph"))) == 1
    graphs.clear()
    gc.collect()
    assert not list(temp.iterdir())


def test_scratch_that_cannot_be_deleted_is_named(graph, run, expected, monkeypatch, caplog):
    unlink = os.unlink

    def denying(path, **options):
        if (run / "result").exists():
            raise PermissionError(13, "Permission denied", path)
        unlink(path, **options)

    with monkeypatch.context() as patch:
        patch.setattr(os, "unlink", lambda p, **o: (unlink if "report" in p else denying)(p, **o))
        dg.analyze(graph, output=run)
    assert answer(run) == expected["graph"]
    lines = [line for line in caplog.messages if "could not be deleted" in line]
    assert ["dgraphon-scratch" in lines[0], "dgraphon.lock" in lines[1]] == [True, True]
