import json
import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

import dgraphon as dg
from dgraphon.display.comparison_page import series_page
from dgraphon.jobs.overlap import Run
from tests.support.nights import World, named, rewired, thinned, with_ring

N, KEPT = 900, 830
RNG = np.random.default_rng
WORLD = World.make(RNG(0), N, 24, groups=4, exponent=2.5)
BASE, FRESH = WORLD.draw(RNG(1)), WORLD.draw(RNG(2))
SOME = RNG(3).choice(KEPT, 45, replace=False)


@pytest.fixture(scope="module")
def monday():
    return dg.analyze(named(BASE, np.arange(KEPT)))


def statuses(comparison):
    return {one["name"]: one["status"] for one in comparison.rows[-1]["measures"]}


def assert_finds(comparison, truth, run=-1):
    nodes = comparison.nodes(run)
    found = set(nodes["id"][nodes["changed"]].astype(int))
    assert len(found & set(truth)) >= 0.9 * max(len(found), len(truth))


def test_a_fresh_draw_that_has_grown_is_reported_and_does_not_ring(monday):
    comparison = dg.compare([monday, tuesday := dg.analyze(named(FRESH))])
    assert str(comparison).startswith("No change beyond ordinary growth in size, degrees, groups")
    assert statuses(comparison)["Minkowski dimension"] == "cannot tell"
    nodes = comparison.nodes()
    assert list(nodes) == ["id", "status", "score", "changed"] and not nodes["changed"].any()
    before, after = set(monday.node_ids), set(tuesday.node_ids)
    expected = {"kept": before & after, "new": after - before, "gone": before - after}
    assert {status: set(nodes["id"][nodes["status"] == status]) for status in expected} == expected
    assert nodes["score"].notna().equals(nodes["status"] == "kept")
    assert statuses(dg.compare([monday, tuesday], growth=0.01))["size"] == "changed"


def test_another_numbering_is_no_change_and_names_nobody(monday):
    order = RNG(4).permutation(N)
    comparison = dg.compare([monday, dg.analyze(BASE[order][:, order])])
    assert not comparison.changed and comparison.nodes()["score"].isna().all()
    assert any("renumbering" in why for why in comparison.rows[1]["cannot_tell"])


@pytest.mark.parametrize(
    ("graph", "words"),
    [
        (lambda: thinned(RNG(5), BASE, 0.7), "degrees: mean degree"),
        (lambda: WORLD.merged().draw(RNG(5)), "merged"),
        (lambda: WORLD.split(RNG(5)).draw(RNG(6)), "split"),
        (lambda: named(FRESH, np.flatnonzero(~WORLD.community())), "is gone"),
        (lambda: with_ring(RNG(5), FRESH, np.arange(KEPT, N), 0.3), "is new"),
    ],
)
def test_a_change_is_named(monday, graph, words):
    comparison = dg.compare([monday, dg.analyze(graph())])
    assert comparison.changed and words in " ".join(comparison.rows[1]["changes"])


@pytest.mark.parametrize("others", [BASE, FRESH], ids=["kept", "fresh"])
def test_the_members_of_a_ring_are_found_though_each_gains_few_edges(monday, others, monkeypatch):
    monkeypatch.setattr("dgraphon.stages.alignment.BLOCK_LINKS", 30_000)
    tuesday = dg.analyze(with_ring(RNG(5), others, SOME, 0.4))
    comparison = dg.compare([monday, tuesday, monday])
    for run, words in ((1, "formed a new group"), (2, "dissolved")):
        assert words in " ".join(comparison.rows[run]["changes"])
        assert_finds(comparison, SOME, run)


def test_new_edges_in_small_cliques_are_growth_and_no_ring(monday):
    grown, rng = BASE, RNG(5)
    for _ in range(30):
        grown = with_ring(rng, grown, rng.choice(KEPT, 6, replace=False), 1)
    assert not dg.compare([monday, dg.analyze(named(grown, np.arange(KEPT)))]).changed


def test_a_split_is_found_where_the_union_of_both_graphs_hides_it(monday, monkeypatch):
    monkeypatch.setattr(
        "dgraphon.jobs.overlap.find_groups", lambda _, side, seed: np.zeros(len(side))
    )
    comparison = dg.compare([monday, dg.analyze(WORLD.split(RNG(5)).draw(RNG(6)))])
    assert "split" in " ".join(comparison.rows[1]["changes"])


@pytest.mark.parametrize(("strength", "groups"), [(0.97, 4), (0.8, 3)])
def test_a_group_that_is_too_faint_to_count_is_still_tried(monday, strength, groups):
    found = monday.structure
    faint = {"groups": np.minimum(found.groups, 2), "strengths": np.array([2, 2, strength])}
    structure = found._replace(n_groups=3, **faint)
    run = Run(SimpleNamespace(n_nodes=monday.n_nodes, side=monday.side, structure=structure), None)
    assert (run.labels().max() + 1, run.labels(faint=True).max() + 1) == (3, groups)


def test_nodes_that_move_are_found_in_any_order_and_any_blocks(monday, monkeypatch):
    edges = named(WORLD.moved(RNG(5), SOME).draw(RNG(6))).sample(frac=1, random_state=0)
    tuesday = dg.analyze(edges.astype(str))
    monkeypatch.setattr("dgraphon.stages.alignment.BLOCK_LINKS", 30_000)
    assert_finds(dg.compare([monday, tuesday]), SOME)


def test_in_a_dense_graph_those_who_stay_are_not_blamed_for_those_who_leave():
    world = World.make(RNG(0), 800, 200, groups=3)
    movers, base = np.flatnonzero(world.places == 0)[:90], world.draw(RNG(1))
    moved = replace(world, places=world.places + np.isin(np.arange(800), movers)).draw(RNG(2))
    assert_finds(dg.compare(map(dg.analyze, (base, rewired(base, moved, movers)))), movers)


@pytest.mark.parametrize("kind", ["directed", "bipartite"])
def test_moves_are_found_with_directions_and_sides(kind):
    world = World.make(RNG(0), 500, 60, groups=3)
    movers = np.arange(0, 250, 7)
    graphs = [world.draw(RNG(1)), world.draw(RNG(2)), world.moved(RNG(3), movers).draw(RNG(4))]
    cut = (lambda a: sp.triu(a).tocsr()) if kind == "directed" else (lambda a: a[:250, 250:])
    comparison = dg.compare(dg.analyze(cut(graph), **{kind: True}) for graph in graphs)
    assert not comparison.rows[1]["changed"] and not comparison.nodes(1)["changed"].any()
    assert len(comparison.nodes()) == (500 if kind == "directed" else 250)
    assert_finds(comparison, movers)


def test_without_shared_ids_groups_and_dimensions_are_still_compared(runs):
    comparison = dg.compare([runs / "finite", runs / "resolved"], growth=2)
    assert statuses(comparison)["Minkowski dimension"] == "changed"
    assert statuses(comparison)["covering curve"] == "changed"
    worlds = [World.make(RNG(k), 800, 30, groups=k) for k in (3, 4)]
    comparison = dg.compare(dg.analyze(world.draw(RNG(0))) for world in worlds)
    assert [statuses(comparison)[name] for name in ("groups", "nodes")] == [
        "changed",
        "cannot tell",
    ]


def test_a_slow_loss_adds_up_and_slow_growth_does_not():
    graphs = [dg.analyze(named(BASE, np.arange(size))) for size in (750, 820, 900)]
    assert not dg.compare(graphs).changed
    loss = dg.compare(graphs[::-1])
    assert loss.rows[-1]["changes"][0].startswith("since the first run, size")
    assert (loss.nodes()["status"] == "gone").sum() == graphs[2].n_nodes - graphs[0].n_nodes


def test_a_run_whose_graph_is_gone_says_what_cannot_be_told(tmp_path):
    for seed, name in enumerate("ab"):
        graph = dg.sample_graph("blocks", 300, seed=seed, store=tmp_path / "graph", force=True)
        dg.analyze(graph, output=tmp_path / name)
    comparison = dg.compare([tmp_path / "a", tmp_path / "b"])
    assert not comparison.changed and str(comparison).startswith("Cannot tell")
    assert "the graph of the earlier run is gone" in " ".join(comparison.rows[1]["cannot_tell"])
    assert comparison.nodes()["score"].isna().all()


def test_a_graph_may_be_deleted_from_within_its_run(runs, tmp_path):
    dg.analyze(named(BASE, np.arange(300)), output=tmp_path / "run")
    shutil.rmtree(next((tmp_path / "run").glob("graph-*")))
    assert statuses(dg.compare([runs / "unresolved", tmp_path / "run"]))["nodes"] == "cannot tell"


def test_a_run_of_format_1_is_compared_in_full(monday):
    old = Path(__file__).parents[1] / "storage" / "format-1" / "run"
    comparison = dg.compare([old, monday])
    assert comparison.changed and comparison.rows[0]["groups"] >= 1


def test_a_graph_without_edges_is_compared(monday):
    empty = dg.analyze(sp.csr_array((N, N), dtype=np.int8))
    assert statuses(comparison := dg.compare([monday, empty]))["degrees"] == "changed"
    assert "no value in any run" in comparison.page() and len(comparison.figure().axes) == 7


def test_other_options_are_flagged_but_are_no_change(graph):
    other = dg.analyze(graph, radii=[0.2], rho=0.6, sample=400)
    comparison = dg.compare([dg.analyze(graph), other])
    assert not comparison.changed
    flags = ["radii", "rho (1.0, then 0.6)", "sample (None, then 400)"]
    assert comparison.table()["different_options"].tolist() == [[], flags]
    assert "different options" in comparison._repr_html_()


def test_the_more_complex_is_not_just_the_larger_or_the_denser():
    few, many = (World.make(RNG(k), n, d, groups=k) for k, n, d in ((2, 900, 90), (5, 500, 30)))
    comparison = dg.compare(dg.analyze(world.draw(RNG(0))) for world in (few, many))
    found = comparison.complexity(repeats=3)
    assert (found.more_complex, found.first, found.second, found.nodes) == ("second", 2, 5, 450)
    assert 0 < found.low < 3 < found.high


def test_bad_arguments_are_refused(monday):
    with pytest.raises(dg.InputError, match="growth"):
        dg.compare([monday, monday], growth=float("nan"))
    with pytest.raises(dg.InputError, match="run must be"):
        dg.compare([monday, monday]).nodes(0)


def test_the_command_gives_table_plot_page_and_exit_code(shell, runs):
    odd = r"_$\no{$<b>&"
    shutil.copytree(runs / "finite", odd)
    shutil.copytree(runs / "resolved", "later")
    assert shell.text(f"compare {runs / 'finite'} '{odd}'").startswith("No change")
    line = f"compare '{odd}' later --plot runs.svg --nodes who.csv --page runs.html"
    data = shell.json(line, code=1)
    assert data["changed"] and [run["blocks"] for run in data["runs"]] == [2, None]
    assert r"_$\no{$" in Path("runs.svg").read_text(encoding="utf-8")
    assert pd.read_csv("who.csv")["status"].value_counts().to_dict() == {"kept": 1000, "gone": 1000}
    page = Path("runs.html").read_text(encoding="utf-8")
    assert "<b>" not in page and "&lt;b&gt;&amp;" in page
    assert "Nothing to compare" in series_page(json.loads(json.dumps(data["runs"][:1])))
    assert "--force" in shell.mistake("compare later later --plot runs.svg")
    assert ".csv" in shell.mistake("compare later later --nodes who.txt")
