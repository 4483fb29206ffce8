import json
import shlex

import matplotlib
import pytest
from click.testing import CliRunner

import dgraphon as dg
from dgraphon.cli.commands import group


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
