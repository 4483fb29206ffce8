"""A real `dgraphon analyze` process, watched through its files and killed at chosen moments."""

import contextlib
import random
import subprocess
import sys
import time
from pathlib import Path

import psutil

import dgraphon as dg
from tests.support.runs import answer

# The tasks at which a kill can aim, in order. `read` is before any, and `commit` after all.
STAGES = ("read", "structure", "gram", "neighbors", "cover", "null", "commit")
LIMIT_SECONDS = 300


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
        self._latest = None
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
                work, _, stage, name = path.parts[-4:]
                task = Path(f"null-{stage}" if work == "null" else stage, name)
                written = path.stat().st_mtime_ns
                if task not in self.done:
                    reached = (s for s in STAGES if s == self._latest or str(task).startswith(s))
                    self._latest = max(reached, key=STAGES.index, default=None)
                if self.done.setdefault(task, written) != written:
                    self.redone.add(task)

    def finished_tasks(self, stage: str) -> int:
        return sum(path.parent.name.startswith(stage) for path in self.done)

    def stage(self) -> str | None:
        """Where this attempt is, by the last task that it finished."""
        if (self.output / "result").exists():
            return "commit"
        return self._latest or ("read" if any(self.output.glob("ingest-*")) else None)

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
