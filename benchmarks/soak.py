"""Kill workers and whole jobs at seeded moments, and check that nothing but time is lost.

    python benchmarks/soak.py [--kills 60] [--seed 0] [--nodes 6000]

Each job is a real `dgraphon analyze --workers 2`, started again after every kill of the whole. Its
result must equal an undisturbed run's, and no task's `done` file may be written a second time.
"""

import argparse
import contextlib
import itertools
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil

import dgraphon as dg
from dgraphon.storage.folder import Folder
from dgraphon.storage.run import open_result

# The tasks at which a kill can aim, in order. `read` is before any, and `commit` after all.
STAGES = ("read", "gram", "neighbors", "cover", "commit")
LIMIT_SECONDS = 300


def answer(run) -> dict:
    """All that a stored result says, without its provenance. The arrays are given by digests."""
    dg.load_result(run)
    record = open_result(Folder(run)).record
    return {name: value for name, value in record.items() if name not in ("graph", "provenance")}


class Job:
    """A command on one output, over all its attempts."""

    def __init__(self, arguments: list, output: Path) -> None:
        self.output, self.log = output, output.with_suffix(".log")
        self.command = [sys.executable, "-m", "dgraphon", "analyze", "--json", "-o", output]
        self.command += map(str, arguments)
        self.done: dict[Path, int] = {}
        self.redone: set[Path] = set()
        self.start()

    def start(self) -> None:
        with self.log.open("w") as log:
            self.process = psutil.Popen(self.command, stdout=subprocess.DEVNULL, stderr=log)

    def watch(self, until=lambda: False) -> bool:
        """Note the tasks that finish, until a condition holds (True) or the process ends."""
        deadline = time.monotonic() + LIMIT_SECONDS
        while self.process.poll() is None:
            self._note()
            if until():
                return True
            if time.monotonic() > deadline:
                self.kill()
                raise TimeoutError(self.log.read_text())
            time.sleep(0.005)
        return False

    def _note(self) -> None:
        with contextlib.suppress(FileNotFoundError):
            for path in self.output.glob("dgraphon-scratch/*/*/*/*/*.done"):
                # By stage and number, so that starting afresh in another folder counts too.
                task, written = Path(*path.parts[-2:]), path.stat().st_mtime_ns
                if self.done.setdefault(task, written) != written:
                    self.redone.add(task)

    def finished_tasks(self, stage: str) -> int:
        return sum(path.parent.name.startswith(stage) for path in self.done)

    def stage(self) -> str | None:
        """Where this attempt is, by its log."""
        log = self.log.read_text()
        if "cover: done" in log:
            return "commit"
        started = [stage for stage in STAGES if f"{stage}: started" in log]
        return started[-1] if started else "read" if any(self.output.glob("ingest-*")) else None

    def workers(self) -> list[psutil.Process]:
        found = []
        for child in self.process.children():
            with contextlib.suppress(psutil.Error):
                found += [child] * ("spawn_main" in " ".join(child.cmdline()))
        return found

    def kill(self) -> None:
        """Only the driver is killed. Its workers must notice, and end."""
        workers = self.workers()
        self.process.kill()
        self.process.wait()
        while any(map(_lives, workers)):
            time.sleep(0.01)
        self._note()

    def is_finished(self) -> bool:
        with contextlib.suppress(dg.InputError):
            return dg.load_result(self.output) is not None
        return False

    def check(self, expected: dict) -> None:
        """Let it end. A job that was killed after its commit is refused, once it has tidied up."""
        refused = self.is_finished()
        self.watch()
        log = self.log.read_text()
        assert self.process.returncode == 0 or (refused and "holds a finished run" in log), log
        assert answer(self.output) == expected, "the result differs"
        assert not self.redone, f"finished work was redone: {self.redone}"
        left = {path.name.partition("-")[0] for path in self.output.iterdir()}
        assert left <= {"zarr.json", "report.html", "result", "graph"}, left


def _lives(process: psutil.Process) -> bool:
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def strike(job: Job, stage: str, victim: str, tasks: int, rng: random.Random) -> str | None:
    """Kill once `stage` has finished so many tasks. Returns the stage in which the kill fell."""

    def reached() -> bool:
        now = job.stage()
        if now == stage:
            return job.finished_tasks(stage) >= tasks
        return now is not None and STAGES.index(now) > STAGES.index(stage)

    if not job.watch(reached):
        return None
    time.sleep(rng.uniform(0, 0.02))
    hit = job.stage()
    if victim == "job":
        job.kill()
        job.start()
        return hit
    with contextlib.suppress(IndexError, psutil.NoSuchProcess):
        rng.choice(job.workers()).kill()
        return hit
    return None


def soak(folder: Path, kills: int, seed: int, nodes: int) -> Counter:
    import scipy.sparse

    rng, tally = random.Random(seed), Counter()
    graphs = {
        "dense": dg.sample_graph("geometric", nodes, latent_dim=2, seed=seed),
        "sparse": dg.sample_graph("power-law", 3 * nodes, mean_degree=12, seed=seed),
    }
    sources = []
    for name, graph in graphs.items():
        starts, neighbors = graph.store.lists(graph.node_ids)
        matrix = scipy.sparse.csr_array((neighbors >= 0, neighbors, starts), (graph.n_nodes,) * 2)
        scipy.sparse.save_npz(path := folder / f"{name}.npz", matrix, compressed=False)
        arguments = [path, "--workers", 2, "--chunk-size", nodes // 12]
        calm = Job(arguments, folder / name)
        calm.watch()
        sources.append((arguments, answer(calm.output), calm))
    for number, (arguments, expected, calm) in enumerate(itertools.cycle(sources)):
        if tally.total() >= kills:
            return tally
        job, start = Job(arguments, folder / f"run-{number}"), time.monotonic()
        for stage in STAGES:
            victims = ["job"] if stage == "commit" else rng.sample(["worker", "job"], 2)
            moments = sorted(rng.randint(0, calm.finished_tasks(stage) * 3 // 4) for _ in victims)
            for victim, tasks in zip(victims, moments, strict=True):
                if hit := strike(job, stage, victim, tasks, rng):
                    tally[hit, victim] += 1
        job.check(expected)
        seconds = time.monotonic() - start
        print(f"job {number}: identical, none of {len(job.done)} tasks redone, {seconds:.0f} s")
    return tally


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    for option, default in (("kills", 60), ("seed", 0), ("nodes", 6000)):
        parser.add_argument(f"--{option}", type=int, default=default)
    with tempfile.TemporaryDirectory() as work:
        counts = soak(Path(work), **vars(parser.parse_args()))
    print("\n| Stage | Workers killed | Jobs killed |\n| --- | --- | --- |")
    for name in STAGES:
        print(f"| {name} | {counts[name, 'worker']} | {counts[name, 'job']} |")
    print(f"\n{counts.total()} kills")
