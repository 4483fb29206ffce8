import contextlib
import gc
import shutil
import threading
from collections import Counter
from unittest import mock

import numpy as np
import pytest
import xarray as xr
import zarr

import dgraphon as dg
from dgraphon.execution import workspace
from dgraphon.execution.threads import Threads
from dgraphon.jobs import kept_gram
from dgraphon.storage import lock
from dgraphon.storage.folder import Folder
from dgraphon.storage.run import RunFolder
from tests.support.runs import TILED, after, answer, around, files, interrupted, kinds


@pytest.mark.parametrize(
    "step",
    [
        "structure-modes",
        "structure: done",
        "gram-rows",
        "gram-tiles",
        "neighbors-0",
        "cover-0",
        "cover: done",
    ],
)
def test_a_stopped_run_resumes_and_repeats_no_task(step, edges, run, expected, performed):
    interrupted(step, edges, output=run)
    with pytest.raises(dg.InputError, match="unfinished"):
        dg.load_result(run)
    result = dg.analyze(edges, output=run, **TILED)
    assert answer(run) == expected["edges"]
    assert set(Counter(performed).values()) == {1}
    assert result.provenance["attempts"] == 2
    assert kinds(run) == ["graph", "result", "zarr.json"]


def test_stage_times_run_on_from_the_earlier_attempt(graph, run, monkeypatch):
    class Clock:
        now = 0.0

        def perf_counter(self):
            return self.now

    monkeypatch.setattr("dgraphon.execution.runner.time", clock := Clock())
    with after("gram-tiles", lambda: setattr(clock, "now", 100.0)):
        interrupted("cover-0", graph, output=run)
    seconds = dg.analyze(graph, output=run, **TILED).provenance["seconds"]
    assert seconds["gram"] == 100 <= seconds["total"]


def test_a_run_keeps_its_tiling_on_other_machines(graph, run, expected, performed):
    interrupted("cover-0", graph, output=run, chunk_size=None, memory_limit="500MB")
    dg.analyze(graph, output=run, memory_limit="8GB")
    assert answer(run) == expected["graph"]
    assert set(Counter(performed).values()) == {1}


def test_another_graph_reuses_nothing(graph, run, tmp_path):
    other = dg.sample_graph("geometric", graph.n_nodes, latent_dim=2, seed=1)
    interrupted("cover: done", graph, output=run)
    assert dg.analyze(other, output=run, **TILED).provenance["attempts"] == 1
    dg.analyze(other, output=tmp_path / "fresh")
    assert answer(run) == answer(tmp_path / "fresh")
    assert "dgraphon" not in kinds(run)


@pytest.mark.parametrize(
    "options",
    [
        {"radii": [0.2, 0.31]},
        {"rho": 0.5, "hub_guard": False, "seed": 3, "max_dimension": 2},
        {"chunk_size": None},
        {"sample": 300},
    ],
)
def test_other_options_reuse_the_work_that_is_still_valid(options, graph, run, tmp_path, performed):
    interrupted("cover: done", graph, output=run)
    performed.clear()
    dg.analyze(graph, output=run, **TILED | options)
    again = any(stage.startswith(("gram", "neighbors")) for stage, _ in performed)
    assert again == ("sample" in options)
    dg.analyze(graph, output=tmp_path / "fresh", **options)
    assert answer(run) == answer(tmp_path / "fresh")
    assert "dgraphon" not in kinds(run)


def test_a_finished_gram_matrix_serves_the_null_model_and_outlasts_it(graph, run, performed):
    def stop():
        raise KeyboardInterrupt

    interrupted("cover: done", graph, output=run)
    performed.clear()
    # The second phase of that name is the null model's.
    with (
        pytest.raises(KeyboardInterrupt),
        contextlib.ExitStack() as stack,
        around("cover: done", lambda: stack.enter_context(around("gram: started", stop))),
    ):
        dg.analyze(graph, output=run, null=True, **TILED)
    assert not performed
    dg.analyze(graph, [0.21], output=run, **TILED)
    assert performed and all(stage.startswith("cover") for stage, _ in performed)


def test_a_refused_command_discards_nothing(graph, run, tmp_path):
    interrupted("cover: done", graph, output=run)
    before, other = files(run), dg.sample_graph("blocks", 100)
    (tmp_path / "taken").mkdir()
    (tmp_path / "taken" / "notes.txt").touch()
    for source in (graph, other):
        for options in (
            {"memory_limit": "1MB"},
            {"keep_gram": tmp_path / "taken"},
            {"side": "left"},
        ):
            with pytest.raises(dg.DgraphonError):
                dg.analyze(source, output=run, sample=50, **options)
            assert files(run) == before


def test_the_gram_matrix_is_kept_without_multiplying_again(graph, run, tmp_path, performed):
    interrupted("cover: done", graph, output=run)
    performed.clear()
    with mock.patch("dgraphon.stages.products.NodeSets.overlaps", None):
        dg.analyze(graph, output=run, keep_gram=tmp_path / "gram", **TILED)
    assert not performed
    a = graph.to_scipy().astype("f4").toarray()
    assert np.array_equal(zarr.open_array(tmp_path / "gram", mode="r")[:], a @ a.T)


def test_a_source_that_grows_is_analysed_as_it_was(edges, run, expected, tmp_path):
    source = shutil.copy(edges, tmp_path)

    def grow():
        with open(source, "a") as file:
            file.write("1,9999\n")

    with around("gram: started", grow):
        dg.analyze(source, output=run)
    assert answer(run) == expected["edges"]


def test_the_null_model_and_the_kept_gram_resume(graph, run, tmp_path, performed, monkeypatch):
    calm = dg.analyze(graph, output=tmp_path / "calm", null=True, **TILED)
    tasks, gram = len(performed), tmp_path / "gram"
    options = {"output": run, "null": True, "keep_gram": gram, **TILED}
    performed.clear()

    def stopping(patch, owner, name):
        patch.setattr(owner, name, lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))

    # In the middle of the Gram matrix, then with all of it written.
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        stopping(patch, kept_gram, "flush")
        dg.analyze(graph, **options)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        stopping(patch, RunFolder, "commit")
        dg.analyze(graph, **options)
    monkeypatch.setattr("dgraphon.jobs.null.write_null", None)
    monkeypatch.setattr(kept_gram, "write_gram", None)
    dg.analyze(graph, **options)

    assert answer(run) == answer(calm.folder.url)
    assert len(performed) == tasks
    rows = np.unpackbits(graph.store.bits(graph.node_ids).view(np.uint8), axis=1).astype("f4")
    assert np.array_equal(zarr.open_array(gram, mode="r")[:], rows @ rows.T)
    assert not list(gram.glob("dgraphon*"))


def test_force_replaces_a_kept_gram_matrix_and_no_other_array(graph, tmp_path):
    gram, theirs = tmp_path / "gram", tmp_path / "theirs"
    dg.analyze(graph, keep_gram=gram)
    (gram / "notes.txt").write_text("mine")
    with pytest.raises(dg.InputError, match="--force"):
        dg.analyze(graph, keep_gram=gram)
    dg.analyze(1 - np.eye(4), keep_gram=gram, force=True)
    assert np.array_equal(zarr.open_array(gram, mode="r")[:], 2 + np.eye(4))
    assert kinds(gram) == ["c.0.0", "notes.txt", "zarr.json"]
    zarr.create_array(theirs, data=np.eye(4, dtype="int32"))
    with pytest.raises(dg.InputError, match="not empty"):
        dg.analyze(graph, keep_gram=theirs, force=True)


def test_a_finished_run_is_replaced_only_by_force_and_only_when_whole(graph, edges, run, expected):
    run.mkdir()
    (run / "notes.txt").write_text("mine")
    dg.analyze(edges, output=run)
    before = files(run)
    with pytest.raises(dg.InputError, match="--force"):
        dg.analyze(graph, output=run)
    assert files(run) == before
    interrupted("cover: done", graph, output=run, force=True)
    assert answer(run) == expected["edges"]
    dg.analyze(graph, output=run, force=True, **TILED)
    assert answer(run) == expected["graph"]
    assert kinds(run) == ["notes.txt", "result", "zarr.json"]


def test_a_result_is_whole_at_every_write_that_replaces_it(graph, run, tmp_path, monkeypatch):
    """What a kill would leave, before each write to the result's folder and to the run's record."""
    old, left, write = dg.analyze(graph, [0.2], output=run), [], Folder.write

    def copying(self, name, *parts):
        if name.startswith(("zarr", "radii/")) and self.url in (str(run), str(run / "result")):
            left.append(shutil.copytree(run, tmp_path / str(len(left))))
        write(self, name, *parts)

    with monkeypatch.context() as patch:
        patch.setattr(Folder, "write", copying)
        new = dg.analyze(graph, [0.2, 0.3], output=run, force=True)
    assert len(left) > 3
    monkeypatch.setattr(lock, "EXPIRY_SECONDS", 0)
    monkeypatch.setattr(lock, "BEAT_SECONDS", 0.02)
    for folder, wanted in zip(left, [old] + [new] * (len(left) - 1), strict=True):
        assert dg.load_result(folder).radii.tolist() == wanted.radii.tolist()
        with pytest.raises(dg.InputError, match="finished run"):
            dg.analyze(graph, output=folder)
        assert xr.open_zarr(folder, group="result")["radius"].size == len(wanted.radii)
        assert [path.name for path in folder.glob("result*")] == ["result"]


@pytest.mark.parametrize("name", ["result", "result/notes.txt", "result/figures/a.png"])
def test_a_users_own_result_is_left_alone(name, graph, run):
    (run / name).parent.mkdir(parents=True)
    (run / name).write_text("mine")
    with pytest.raises(dg.InputError, match="not dgraphon's"):
        dg.analyze(graph, output=run, force=True)
    assert files(run) == {run / name: b"mine"}


def test_a_run_that_was_stopped_while_tidying_up_is_tidied(graph, run, expected, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(workspace, "_discard", lambda _: None)
        dg.analyze(graph, output=run)
    assert "dgraphon" in kinds(run)
    with pytest.raises(dg.InputError, match="finished run"):
        dg.analyze(graph, output=run)
    assert answer(run) == expected["graph"]
    assert kinds(run) == ["result", "zarr.json"]


def test_a_runs_own_graph_can_be_its_source(edges, run, expected):
    dg.analyze(edges, output=run)
    dg.analyze(*run.glob("graph-*"), output=run, force=True, rho=0.5)
    shutil.rmtree(run / "result")
    (run / "zarr.json").unlink()
    interrupted("gram-rows", *run.glob("graph-*"), output=run)
    dg.analyze(*run.glob("graph-*"), output=run, **TILED)
    assert answer(run) == expected["edges"]
    assert kinds(run) == ["graph", "result", "zarr.json"]
    assert dg.load_result(run).graph.n_nodes == 400


def test_other_peoples_files_are_refused_even_with_force(graph, run):
    zarr.create_array(run, data=np.arange(5))
    before = files(run)
    with pytest.raises(dg.InputError, match="not a run"):
        dg.analyze(graph, output=run, force=True)
    with pytest.raises(dg.InputError, match="neither empty"):
        dg.open_graph(graph, store=run, force=True)
    with pytest.raises(dg.InputError, match="is a file"):
        dg.analyze(graph, output=run / "zarr.json")
    assert files(run) == before


def test_success_and_early_failure_leave_nothing_behind(edges, tmp_path, temp):
    places = {"output": tmp_path / "a" / "run", "scratch": tmp_path / "b" / "scratch"}
    with pytest.raises(dg.InputError, match="mistyped"):
        dg.analyze(tmp_path / "mistyped.csv", **places)
    with pytest.raises(dg.InputError, match="mistyped"):
        dg.open_graph(tmp_path / "mistyped.csv", store=places["output"])
    with pytest.raises(dg.ResourceError):
        dg.analyze(dg.open_graph(edges), memory_limit="1MB", **places)
    interrupted("gram-tiles", edges, scratch=places["scratch"])
    interrupted("gram-tiles", edges)
    dg.analyze(edges)
    assert [path.name for path in tmp_path.iterdir()] == ["temp"]
    dg.analyze(edges, **places)
    assert kinds(places["output"]) == ["graph", "result", "zarr.json"]
    assert not (tmp_path / "b").exists()
    gc.collect()
    assert not list(temp.iterdir())


def test_an_interrupt_halts_a_thread_at_its_next_write(tmp_path, ctrl_c):
    stopped, ended = threading.Event(), threading.Event()

    def task(_):
        ctrl_c()
        stopped.wait()
        try:
            Folder(tmp_path).write("late", b"")
        finally:
            ended.set()

    with pytest.raises(KeyboardInterrupt):
        list(Threads()(task, [0], "step"))
    stopped.set()
    ended.wait()
    assert not list(tmp_path.iterdir())


def test_a_task_that_outlives_its_job_leaves_no_file(graph, tmp_path):
    started, ended, failures = threading.Event(), threading.Event(), []

    def straggle(_):
        started.set()
        ended.wait()
        job.folder.write("stage/0.late", b"late")

    def driver():
        with pytest.raises(dg.ClusterError, match="removed") as failure:
            list(job(straggle, [0], "late"))
        failures.append(failure)

    with workspace.open_workspace(Folder(tmp_path), None, graph.store, Threads()) as job:
        (thread := threading.Thread(target=driver)).start()
        started.wait()
    ended.set()
    thread.join()
    assert failures and not list(tmp_path.iterdir())
