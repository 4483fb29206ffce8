import shutil
from pathlib import Path

import pytest
from tests.api.alarm_rates import MODELS, draws, random_graph

import dgraphon as dg


@pytest.mark.parametrize(
    "name",
    [
        *("line", "line, twins", "line, isolated nodes", "2 blocks", "random, p 0.3"),
        *("random, degree 2", "random, isolated nodes", "power law, degree 10", "square, sparse"),
    ],
)
def test_fresh_draws_of_one_model_do_not_alarm(name):
    comparison = dg.compare(draws(name, 2000, 0, growths=(1, 1, 1.1)))
    assert not comparison.changed, str(comparison)


@pytest.mark.parametrize(
    ("old", "new", "change"),
    [
        ("line", "square", "the dimension went"),
        ("line", "2 blocks", "the verdict went from resolved to finite"),
        ("line", "line, thinned", "the covering curve moved"),
        ("2 blocks", "3 blocks", "the blocks went from 2 to 3"),
        ("2 blocks", "2 blocks, sharper", "one ball needed"),
        ("random, degree 10", "4 blocks, sparse", "the covering curve moved"),
        ("random, degree 10", "power law, degree 10", "the covering curve moved"),
    ],
)
def test_real_changes_alarm_either_way(old, new, change):
    pair = [dg.analyze(MODELS[name](2000, 0)) for name in (old, new)]
    assert any(change in found for found in dg.compare(pair).rows[1]["changes"])
    assert dg.compare(pair[::-1]).changed


def test_a_slow_drift_adds_up():
    graphs = (random_graph(2 * 1.12**k)(2000, 0) for k in range(8))
    comparison = dg.compare(map(dg.analyze, graphs))
    assert comparison.rows[-1]["changes"][0].startswith("since the first run")


def test_other_options_are_flagged_but_are_no_change():
    graph = dg.sample_graph("geometric", 1500)
    other = dg.analyze(graph, radii=[0.2], rho=0.6, sample=1000)
    comparison = dg.compare([dg.analyze(graph), other])
    assert not comparison.changed
    flags = ["radii", "rho (1.0, then 0.6)", "sample (None, then 1000)"]
    assert comparison.table()["different_options"].tolist() == [[], flags]
    assert "different options" in comparison._repr_html_()


def test_the_command_gives_table_plot_and_exit_code(shell, runs):
    odd = r"_$\nonsense{$"
    shutil.copytree(runs / "finite", odd)
    shutil.copytree(runs / "resolved", "later")
    assert shell.text(f"compare {runs / 'finite'} '{odd}'").startswith("No change")
    data = shell.json(f"compare '{odd}' later --plot runs.svg", code=1)
    assert data["changed"] and [run["blocks"] for run in data["runs"]] == [2, None]
    assert odd in Path("runs.svg").read_text(encoding="utf-8")
    assert "--force" in shell.mistake("compare later later --plot runs.svg")
