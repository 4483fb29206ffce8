"""Run a command, watching its processes' peak memory and the disk that it takes."""

import contextlib
import json
import os
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import psutil


@dataclass
class Watched:
    seconds: float
    output: object
    log: str
    client_bytes: int
    worker_bytes: int
    scratch_bytes: int


def _high_water(pid):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return max([1024 * int(line.split()[1]) for line in lines if line.startswith("VmHWM")] or [0])


def watch(*command, cores=None, **environment):
    """The command must print JSON. Linux only."""
    free = least = shutil.disk_usage(tempfile.gettempdir()).free
    peaks, start = {}, time.perf_counter()
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as log:
        process = psutil.Popen(
            list(map(str, command)),
            stdout=out,
            stderr=log,
            env=os.environ | environment,
            preexec_fn=cores and (lambda: os.sched_setaffinity(0, cores)),
        )
        while process.poll() is None:
            with contextlib.suppress(OSError, psutil.Error):
                for member in (process, *process.children(recursive=True)):
                    peaks[member.pid] = max(peaks.get(member.pid, 0), _high_water(member.pid))
            least = min(least, shutil.disk_usage(tempfile.gettempdir()).free)
            with contextlib.suppress(psutil.TimeoutExpired):
                process.wait(min(0.25, 0.005 + (time.perf_counter() - start) / 50))
        seconds = time.perf_counter() - start
        out.seek(0)
        log.seek(0)
        if process.returncode:
            raise subprocess.SubprocessError(f"{command} failed:\n{log.read()}")
        client, workers = peaks.pop(process.pid), max(peaks.values(), default=0)
        return Watched(seconds, json.load(out), log.read(), client, workers, free - least)
