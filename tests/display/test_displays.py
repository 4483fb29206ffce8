import csv
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from matplotlib.figure import Figure

import dgraphon as dg

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "'=1"]
PLAIN = ["007", "7", "NA", "-5", "a,b", 'say "hi"', "two\nlines", "é☃", "'quoted", "<b>$x$\x1b[2J"]


@pytest.fixture(scope="module")
def named():
    return dg.analyze(nx.cycle_graph(FORMULAS + PLAIN), radii=[0.1])


def test_the_node_table_names_neighbours_and_centres(named):
    table, ids = named.node_table(0.1), named.node_ids
    assert sorted(table["id"]) == sorted(FORMULAS + PLAIN)
    assert table["neighbor"].tolist() == ids[named.neighbors].tolist()
    assert table["center"].tolist() == ids[named.centers(0.1)[named.labels(0.1)]].tolist()
    assert list(named.node_table())[:5] == ["id", "neighbor", "group", "x1", "x2"]


def test_a_sample_is_tabled_by_its_own_nodes():
    result = dg.analyze(dg.sample_graph("geometric", 200), radii=[0.3], sample=50)
    table = result.node_table(0.3)
    assert table.index.tolist() == table["id"].tolist() == result.nodes.tolist()
    assert set(table["neighbor"]) | set(table["center"]) <= set(result.nodes)


def test_the_table_of_groups_has_every_node_of_a_sampled_run(shell):
    result = dg.analyze(dg.sample_graph("geometric", 200), sample=50, output="run")
    shell.run("export run groups all.csv")
    shell.run("export run nodes some.csv --groups 2")
    assert pd.read_csv("all.csv")["group"].tolist() == result.groups().tolist()
    assert pd.read_csv("some.csv")["group"].tolist() == result.groups(2)[result.nodes].tolist()


def test_parquet_keeps_ids_and_csv_only_disarms_formulas(named, tmp_path, caplog):
    table = named.node_table(0.1)
    dg.write_table(table, tmp_path / "nodes.parquet")
    assert pd.read_parquet(tmp_path / "nodes.parquet").to_dict("list") == table.to_dict("list")
    dg.write_table(table, tmp_path / "nodes.csv")
    with open(tmp_path / "nodes.csv", newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    for column in ("id", "neighbor", "center"):
        expected = [f"'{name}" if name in FORMULAS else name for name in table[column]]
        assert [row[column] for row in rows] == expected
    assert "apostrophe" in caplog.text


def test_ids_beyond_64_bits_keep_every_digit(tmp_path):
    ids = [2**70 + k for k in range(4)]
    table = dg.analyze(nx.path_graph(ids)).node_table()
    dg.write_table(table, tmp_path / "nodes.parquet")
    dg.write_table(table, tmp_path / "nodes.csv")
    for read in pd.read_parquet(tmp_path / "nodes.parquet"), pd.read_csv(tmp_path / "nodes.csv"):
        assert [int(name) for name in read["id"]] == ids


def test_export_labels_blocks_and_never_overwrites_unasked(shell, runs):
    line = f"export {runs / 'finite'} nodes nodes.csv"
    Path("nodes.csv").write_text("mine")
    assert "--force" in shell.mistake(line)
    assert Path("nodes.csv").read_text() == "mine"
    shell.run(f"{line} --force")
    truth = dg.sample_graph("blocks", 2000).latent
    assert len(set(zip(pd.read_csv("nodes.csv")["label"], truth, strict=True))) == 2


def test_export_takes_a_radius_as_it_was_printed(shell, runs):
    result = dg.load_result(runs / "resolved")
    shell.run(f"export {runs / 'resolved'} nodes nodes.parquet --radius 0.177")
    assert pd.read_parquet("nodes.parquet")["label"].tolist() == result.labels(2**-2.5).tolist()
    shell.run(f"export {runs / 'resolved'} curve curve.csv")
    curve = pd.read_csv("curve.csv")
    pd.testing.assert_frame_equal(curve, result.curve_table(), rtol=1e-12)
    assert curve["covering_number"].tolist() == result.covering_numbers.tolist()


def test_file_names_and_ids_stay_text(shell):
    graph = nx.relabel_nodes(nx.caveman_graph(2, 150), lambda k: f"\x1b[2J<b>{k}")
    name = "<img src=x>\x1b[2J.csv"
    nx.write_edgelist(graph, name, delimiter=",", data=False)
    for shown in (dg.open_graph(name, ids="text"), dg.analyze(name, ids="text")):
        page = shown._repr_html_()
        assert "<img" not in page and r"&lt;img src=x&gt;\x1b[2J.csv" in page
    assert r"<img src=x>\x1b[2J.csv" in shell.text(f"analyze '{name}' --ids text -o run")
    assert r"Witnesses \x1b[2J<b>" in shell.text("test run")


@pytest.mark.parametrize(
    ("verdict", "words"),
    [
        ("resolved", "90% interval"),
        ("finite", "2 blocks"),
        ("unresolved", "no Minkowski dimension"),
    ],
)
def test_each_verdict_is_told_and_drawn(runs, verdict, words):
    result = dg.load_result(runs / verdict)
    assert all(words in text for text in (str(result), result._repr_html_()))
    axes = Figure().add_subplot()
    assert result.plot(axes) is axes
    assert (axes.get_xscale(), axes.get_yscale()) == ("log", "log")
    np.testing.assert_array_equal(axes.lines[0].get_ydata(), result.covering_numbers)
    legend = axes.get_legend_handles_labels()[1]
    assert "below the noise floor" in legend
    assert ("fitted range" in legend) == (verdict == "resolved")


def test_a_plan_shows_its_stages():
    plan = dg.plan(nodes=50_000, workers=2, memory_limit="2GB")
    for text in (str(plan), plan._repr_html_()):
        assert all(stage.name in text and f"{stage.tasks:,}" in text for stage in plan.stages)


def test_what_reading_dropped_is_said_before_the_curve(tmp_path):
    weights = np.add.outer(np.arange(12), np.arange(12)) % 4
    graph = dg.open_graph(scipy.sparse.csr_array(weights))
    result = dg.analyze(graph)
    assert "--threshold" in " ".join(str(result).split("\n\n")[0].split())
    page = Path(dg.write_report(result, tmp_path / "page.html")).read_text(encoding="utf-8")
    assert page.index("--threshold") < page.index("Covering curve")
    assert "--threshold" in graph._repr_html_().partition("</p>")[0]
    assert "--threshold" not in str(dg.analyze(scipy.sparse.csr_array(weights), threshold=1.5))
