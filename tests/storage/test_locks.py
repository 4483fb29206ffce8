import signal
import sys

import pytest

import dgraphon as dg
from dgraphon.storage import lock
from dgraphon.storage.folder import Folder
from tests.support.processes import running, until
from tests.support.runs import answer, around, files, kinds


@pytest.fixture
def leases(monkeypatch):
    monkeypatch.setattr(lock, "BEAT_SECONDS", 0.02)


def test_a_second_writer_is_refused_while_the_first_lives(leases, graph, run, expected):
    def second():
        with pytest.raises(dg.InputError, match="Another dgraphon"):
            dg.analyze(graph, output=run, force=True, rho=0.5)

    with around("gram: done", second):
        dg.analyze(graph, output=run)
    assert answer(run) == expected["graph"]
    assert kinds(run) == ["result", "zarr.json"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells whether a holder lives")
def test_a_stopped_holder_keeps_a_disk_and_a_killed_one_frees_it_at_once(leases, run, monkeypatch):
    script = (
        "import sys, time; from dgraphon.storage import folder, lock\n"
        "with lock.locked(folder.Folder(sys.argv[1])): time.sleep(300)"
    )
    with running(sys.executable, "-c", script, run) as holder:
        until(lambda: Folder(run).get(lock.LOCK))
        holder.send_signal(signal.SIGSTOP)
        monkeypatch.setattr(lock, "EXPIRY_SECONDS", 0)
        with pytest.raises(dg.InputError, match="Another dgraphon"), lock.locked(Folder(run)):
            pass
    monkeypatch.setattr(lock, "EXPIRY_SECONDS", float("inf"))
    monkeypatch.setattr(lock.log, "warning", pytest.fail)
    with lock.locked(Folder(run)):
        pass
    assert not list(run.iterdir())


def test_a_lease_that_stands_still_is_free(leases, graph, run, monkeypatch):
    monkeypatch.setattr(lock, "EXPIRY_SECONDS", 0.1)
    run.mkdir()
    (run / lock.LOCK).write_text("of a killed process")
    dg.analyze(graph, output=run)
    assert kinds(run) == ["result", "zarr.json"]


@pytest.mark.parametrize("step", ["gram: done", "cover: done"])
def test_a_holder_that_lost_its_lease_commits_nothing(step, leases, graph, run, monkeypatch):
    monkeypatch.setattr(lock, "repeating", lambda *_: lock.contextlib.nullcontext())
    monkeypatch.setattr(lock, "EXPIRY_SECONDS", 0.1)
    theirs = {}

    def take_over():
        dg.analyze(graph, output=run, rho=0.5)
        theirs.update(files(run))

    with around(step, take_over), pytest.raises(dg.InputError, match="took over"):
        dg.analyze(graph, output=run)
    assert files(run) == theirs
    assert kinds(run) == ["result", "zarr.json"]
