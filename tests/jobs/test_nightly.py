import html
import json
from pathlib import Path

import numpy as np
import pytest

import dgraphon as dg
from dgraphon.execution import workspace
from dgraphon.jobs import nights
from dgraphon.storage import lock
from dgraphon.storage.folder import Folder
from tests.support.nights import World, named
from tests.support.runs import TILED, answer, files, interrupted, kinds


@pytest.fixture(autouse=True)
def date(monkeypatch):
    """Sets today."""

    def set_to(day):
        monkeypatch.setattr(nights, "_today", lambda: f"2020-01-{day:02}")

    set_to(10)
    return set_to


def days(runs):
    return sorted(path.name.removeprefix("2020-01-") for path in Path(runs).glob("2020-*"))


def test_each_night_is_compared_with_the_last(shell, date, graph, expected, performed):
    dg.open_graph(graph, store="graph")
    first = shell.json("nightly graph runs")
    assert (first["nodes"], first["changed"], first["runs"]) == (400, False, [])
    assert answer(first["run"]) == expected["graph"] and Path(first["report"]).exists()
    date(11)
    assert "2020-01-10" in shell.text("nightly graph runs")

    # The store is overwritten, and the job is run again on the same day.
    dg.sample_graph("blocks", 600, store="graph", force=True)
    before = answer("runs/2020-01-11")
    changed = shell.json("nightly graph runs", code=1)
    assert [Path(row["run"]).name for row in changed["runs"]] == ["2020-01-11", "2020-01-11.2"]
    assert answer("runs/2020-01-11") == before
    assert dg.load_result("runs/2020-01-11").graph.n_edges == graph.n_edges
    # A retry gives the same word, and analyses nothing.
    performed.clear()
    assert shell.json("nightly graph runs", code=1)["runs"] == changed["runs"]
    assert not any(stage.startswith("gram") for stage, _ in performed)
    assert days("runs") == ["10", "11", "11.2"]
    date(12)
    calm = shell.json("nightly graph runs --growth 0.2")
    assert calm["runs"][0]["run"].endswith("11.2")
    # The page still tells of a change on an earlier night.
    page = html.unescape(Path(calm["page"]).read_text())
    assert "2020-01-10" in page and changed["runs"][1]["changes"][0].partition(": ")[2] in page


def test_a_slow_drift_rings_once_and_slow_growth_never(date, run, caplog):
    rng = np.random.default_rng(0)
    graph, nights = World.make(rng, 440, 20, groups=2).draw(rng), []
    for day, size in enumerate([400, 440, 400, 362, 328, 320], 1):
        date(day)
        nights.append(dg.nightly(named(graph, np.arange(size)), run))
    assert [night.changed for night in nights] == [False] * 4 + [True, False]
    assert (
        nights[4].comparison.rows[1]["changes"][0].startswith("since 2020-01-01, size: 400 nodes")
    )
    # A baseline that is damaged stops no later night.
    for chunk in (run / "2020-01-05" / "result").rglob("*"):
        if chunk.is_file():
            chunk.write_text("")
    date(9)
    assert not dg.nightly(named(graph, np.arange(315)), run).changed
    assert "drift was not looked for" in caplog.text


def test_other_options_make_a_further_run_and_force_replaces_one(run, tmp_path):
    (edges := tmp_path / "ring.csv").write_text("".join(f"{k},{(k + 1) % 12}\n" for k in range(12)))
    for options in ({}, {}, {"seed": 1}, {"seed": 1, "chunk_size": 200, "header": False}):
        dg.nightly(edges, run, **options)
    assert days(run) == ["10", "10.2"]
    night = dg.nightly(edges, run, radii=[0.2], force=True)
    assert days(run) == ["10", "10.2"] and night.result.radii.tolist() == [0.2]
    with pytest.raises(dg.InputError, match="output"):
        dg.nightly(edges, run, output=run)
    with pytest.raises(dg.InputError, match="growth"):
        dg.nightly(edges, run, growth=-1)
    assert days(run) == ["10", "10.2"]


def test_the_tenth_run_of_a_day_follows_the_ninth(run):
    for name in ("10", "10.9", "10.10", "09.2", "11", "10.x"):
        (run / f"2020-01-{name}").mkdir(parents=True)
    found = [folder.name[8:] for folder in nights.Nights(Folder(run)).runs]
    assert found == ["09.2", "10", "10.9", "10.10"]


@pytest.mark.parametrize("elsewhere", [False, True])
def test_an_earlier_nights_failure_is_resumed_or_swept(
    elsewhere, date, edges, run, expected, performed, tmp_path
):
    options = {"scratch": tmp_path / "scratch" if elsewhere else None, **TILED}
    interrupted("gram-rows", dg.sample_graph("blocks", 100), output=run / "2020-01-07", **options)
    interrupted("gram: done", edges, output=run / "2020-01-08", **options)
    (run / "2020-01-07" / "notes.txt").write_text("mine")
    Folder(run).write("2020-01-06/dgraphon-scratch/notes.txt", b"mine")
    # The work outlasts a night on which the command is refused.
    date(9)
    with pytest.raises(dg.InputError, match="nonsense"):
        dg.nightly(edges, run, repeats="nonsense", **options)
    date(10)
    performed.clear()
    night = dg.nightly(edges, run, **options)
    assert night.comparison is None and night.result.provenance["attempts"] == 2
    assert not any(stage.startswith(("structure", "gram")) for stage, _ in performed)
    assert answer(run / "2020-01-10") == expected["edges"]
    assert days(run) == ["06", "07", "10"] and kinds(run / "2020-01-07") == ["notes.txt"]
    assert list(files(run / "2020-01-06").values()) == [b"mine"]
    assert not list(tmp_path.glob("scratch/*"))


def test_a_finished_night_is_tidied_and_a_live_one_left_alone(graph, run, monkeypatch, caplog):
    monkeypatch.setattr(lock, "BEAT_SECONDS", 0.02)
    with monkeypatch.context() as patch:
        patch.setattr(workspace, "_discard", lambda _: None)
        dg.analyze(graph, output=run / "2020-01-08")
    interrupted("gram-rows", graph, output=run / "2020-01-09")
    with lock.locked(Folder(run / "2020-01-09")):
        assert not dg.nightly(graph, run).changed
    assert kinds(run / "2020-01-08") == ["comparison.json", "result", "zarr.json"]
    assert "dgraphon" in kinds(run / "2020-01-09") and "still being written" in caplog.text


def test_a_damaged_last_run_is_reported_and_the_next_night_goes_on(date, graph, run):
    dg.analyze(graph, output=run / "2020-01-09")
    (run / "2020-01-09" / "zarr.json").write_text(json.dumps({"attributes": {"dgraphon": {}}}))
    with pytest.raises(dg.DamagedError, match="2020-01-09"):
        dg.nightly(graph, run)
    date(11)
    assert not dg.nightly(graph, run).changed and days(run) == ["09", "10", "11"]
