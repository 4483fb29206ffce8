import signal
import tempfile
import threading
from functools import partial

import numpy as np
import pytest

import dgraphon as dg
from benchmarks.soak import answer
from dgraphon.storage.scratch import Scratch


@pytest.fixture(scope="session")
def graph(tmp_path_factory):
    store = tmp_path_factory.mktemp("operations") / "graph"
    return dg.sample_graph("geometric", 600, latent_dim=2, store=store)


@pytest.fixture(scope="session")
def store(graph):
    return graph.store.folder.url


@pytest.fixture(scope="session")
def edges(graph, tmp_path_factory):
    """The same graph as a file."""
    starts, neighbors = graph.store.lists(graph.node_ids)
    pairs = np.column_stack([np.repeat(graph.node_ids, np.diff(starts)), neighbors])
    path = tmp_path_factory.mktemp("source") / "edges.csv"
    np.savetxt(path, pairs[pairs[:, 0] < pairs[:, 1]], fmt="%d", delimiter=",")
    return path


@pytest.fixture(scope="session")
def expected(edges, graph, tmp_path_factory):
    """The answers of undisturbed runs."""
    folder = tmp_path_factory.mktemp("undisturbed")
    sources = {"edges": edges, "graph": graph}
    return {k: answer(dg.analyze(v, output=folder / k).folder.url) for k, v in sources.items()}


@pytest.fixture
def run(tmp_path):
    return tmp_path / "run"


@pytest.fixture
def temp(tmp_path, monkeypatch):
    """The system's temporary folder, for this process and its children."""
    (folder := tmp_path / "temp").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture
def ctrl_c():
    """Presses it, from any thread. A suite that runs in the background would ignore the signal."""
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield partial(signal.pthread_kill, threading.get_ident(), signal.SIGINT)
    signal.signal(signal.SIGINT, usual)


@pytest.fixture
def performed(monkeypatch):
    """The (stage, task) of each task that finishes in this process."""
    tasks, perform = [], Scratch.perform

    def noting(self, stage, task, work):
        result = perform(self, stage, task, work)
        tasks.append((stage, task))
        return result

    monkeypatch.setattr(Scratch, "perform", noting)
    return tasks
