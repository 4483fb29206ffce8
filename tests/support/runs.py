"""What a run has left on disk, and ways to step in at a known point of one."""

import contextlib
import dataclasses
from pathlib import Path
from unittest import mock

import dgraphon as dg
from dgraphon.execution.runner import Runner
from dgraphon.jobs import analysis
from dgraphon.planning import planner
from dgraphon.storage.folder import Folder
from dgraphon.storage.run import open_result

# Small tiles give a small graph several tasks in each stage.
TILED = {"chunk_size": 128}


def answer(run) -> dict:
    """All that a stored result says, without its provenance. The arrays are given by digests."""
    dg.load_result(run)
    record = open_result(Folder(run)).record
    return {name: value for name, value in record.items() if name not in ("graph", "provenance")}


def files(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def kinds(run):
    """What a run's folder holds, without the random part of each name."""
    return sorted(path.name.partition("-")[0] for path in Path(run).iterdir())


@contextlib.contextmanager
def _hooked(method, wrap, step, action):
    called = []

    def reach(name):
        if not called and name.startswith(step):
            called.append(name)
            action()

    with mock.patch.object(Runner, method, wrap(getattr(Runner, method), reach)):
        yield
    assert called, f"the run never came to {step}"


def after(step, action):
    """Call `action` once, when the tasks of the first stage whose name starts with `step` end."""

    def wrap(run, reach):
        def hooked(self, stage, *args, **options):
            results = run(self, stage, *args, **options)
            reach(stage)
            return results

        return hooked

    return _hooked("run", wrap, step, action)


def around(step, action):
    """Likewise at "gram: started" or "gram: done", and the same for the other timed phases."""

    def wrap(timed, reach):
        @contextlib.contextmanager
        def hooked(self, name):
            reach(f"{name}: started")
            with timed(self, name):
                yield
            reach(f"{name}: done")

        return hooked

    return _hooked("timed", wrap, step, action)


def interrupted(step, source, **options):
    """Analyse until `step`, and stop as Ctrl-C does."""

    def interrupt():
        raise KeyboardInterrupt

    with (
        (around if ":" in step else after)(step, interrupt),
        contextlib.suppress(KeyboardInterrupt),
    ):
        dg.analyze(source, **TILED | options)
        raise AssertionError("the run was not stopped")


def on_path(path):
    """Force the "sparse" path, or the "coarse" bounds that the planner keeps for large graphs."""

    def plan(work, machines, chunk_size):
        made = planner.plan_path(work, machines, chunk_size, sparse=path == "sparse")
        coarse = dataclasses.replace(made.tiling, coarse_above=0)
        return made if path == "sparse" else dataclasses.replace(made, tiling=coarse)

    return mock.patch.object(analysis, "make_plan", plan)
