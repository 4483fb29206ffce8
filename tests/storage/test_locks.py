import errno

import pytest

import dgraphon as dg
from dgraphon.storage import lock
from tests.support.runs import answer, around, files, kinds


@pytest.fixture
def leases(monkeypatch):
    """A file system without locks gets a lease, as an object store does."""

    def unsupported(_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(lock, "flock", unsupported)
    monkeypatch.setattr(lock, "BEAT_SECONDS", 0.02)


@pytest.mark.parametrize("leased", [False, True])
def test_a_second_writer_is_refused_while_the_first_lives(leased, request, graph, run, expected):
    if leased:
        request.getfixturevalue("leases")

    def second():
        with pytest.raises(dg.InputError, match="Another dgraphon"):
            dg.analyze(graph, output=run, force=True, rho=0.5)

    with around("gram: done", second):
        dg.analyze(graph, output=run)
    assert answer(run) == expected["graph"]
    assert kinds(run) == ["result", "zarr.json"]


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
