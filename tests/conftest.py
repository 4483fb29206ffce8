import gc
import json
import os
import shlex
import signal
import tempfile
import threading
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

import dgraphon as dg
from dgraphon.cli.commands import group
from dgraphon.storage.scratch import Scratch
from tests.support.runs import answer

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_configure(config):
    """Settings that change no answer, and spare the suite a quarter of its time."""
    # Two workers then start at far ends of the suite, so each finds the other's compiled kernels.
    if getattr(config.option, "dist", None) == "load":
        config.option.dist = "worksteal"
    # For the processes that start from here: compile the sources once, and let idle threads sleep.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    gc.set_threshold(100_000)


@pytest.fixture(scope="session")
def shared():
    """Public graphs, which their licences keep out of this repository."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public graphs are not beside this checkout")
    return folder


@pytest.fixture(scope="session")
def graph(tmp_path_factory):
    store = tmp_path_factory.mktemp("stores") / "graph"
    return dg.sample_graph("geometric", 400, latent_dim=2, store=store)


@pytest.fixture(scope="session")
def store(graph):
    return graph.store.folder.url


@pytest.fixture(scope="session")
def edges(graph, tmp_path_factory):
    """The same graph as a file."""
    pairs = np.column_stack(graph.to_scipy().nonzero())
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


class Shell:
    """Runs commands in this process, where the kernels are already loaded."""

    def run(self, line, code=0):
        done = CliRunner().invoke(group, shlex.split(line), catch_exceptions=False)
        assert done.exit_code == code, done.output
        return done

    def text(self, line, code=0):
        """What the command printed, on one line."""
        return " ".join(self.run(line, code).stdout.split())

    def json(self, line, code=0):
        return json.loads(self.run(f"{line} --json", code).stdout, parse_constant=pytest.fail)

    def mistake(self, line):
        """The message of a command that must exit 2."""
        try:
            return self.run(line, code=2).stderr
        except dg.DgraphonError as error:
            assert error.exit_code == 2
            return str(error)


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Shell()


@pytest.fixture(scope="session")
def runs(tmp_path_factory):
    """A folder with a run for each of three verdicts."""
    import matplotlib

    matplotlib.use("agg")
    folder = tmp_path_factory.mktemp("runs")
    graphs = {
        "resolved": dg.sample_graph("geometric", 1000),
        "finite": dg.sample_graph("blocks", 2000),
        "unresolved": dg.sample_graph("power-law", 500, mean_degree=6),
    }
    for verdict, graph in graphs.items():
        assert dg.analyze(graph, output=folder / verdict).dimension.verdict == verdict
    return folder
