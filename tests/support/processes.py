"""Real processes on loopback."""

import contextlib
import http.client
import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil

DEPLOY = Path(__file__).parents[2] / "deploy"
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def python(*arguments, env=None, **options):
    command, env = [sys.executable, *map(str, arguments)], os.environ | (env or {})
    return subprocess.run(command, capture_output=True, text=True, env=env, timeout=300, **options)


def dgraphon(*arguments, **options):
    return python("-m", "dgraphon", *arguments, **options)


def until(condition):
    """The limit only keeps a failure from hanging the suite."""
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def listening(process):
    """The addresses on which a process and its children listen."""
    family = [process, *process.children(recursive=True)]
    return {c.laddr for p in family for c in p.net_connections() if c.status == psutil.CONN_LISTEN}


@contextlib.contextmanager
def running(*command, env=None, log=os.devnull):
    with open(log, "a") as file:
        process = psutil.Popen(
            list(map(str, command)), stdout=file, stderr=file, env=os.environ | (env or {})
        )
    try:
        yield process
    finally:
        with contextlib.suppress(psutil.NoSuchProcess):
            for member in (*process.children(recursive=True), process):
                with contextlib.suppress(psutil.NoSuchProcess):
                    member.kill()
        process.wait()


class Dask(contextlib.ExitStack):
    """`dask scheduler` and `dask worker` processes."""

    def __init__(self, folder, env=None):
        super().__init__()
        self.file, self.log = folder / "scheduler.json", folder / "dask.log"
        self._env = {"DASK_TEMPORARY_DIRECTORY": str(folder), **(env or {})}
        self.scheduler = self._start("scheduler", "--port", 0)

    @property
    def address(self):
        def read():
            with contextlib.suppress(OSError, ValueError):
                return json.loads(self.file.read_text())["address"]

        return until(read)

    def worker(self, *options, env=None):
        fixed = "--nthreads", 1, "--memory-limit", "2GB", "--no-nanny"
        return self._start("worker", *fixed, *options, env=env)

    def _start(self, role, *options, env=None):
        command = sys.executable, "-P", "-m", "dask", role, "--scheduler-file", self.file
        env = self._env | (env or {})
        return self.enter_context(running(*command, *LOOPBACK, *options, env=env, log=self.log))


def assert_closed(*processes):
    """They listen only on loopback, and tell a client without the key nothing."""
    addresses = set().union(*map(listening, processes))
    assert {address.ip for address in addresses} == {"127.0.0.1"}
    for address in addresses:
        for path in ("/json/identity.json", "/info/main/logs.html", "/metrics"):
            connection = http.client.HTTPConnection(*address, timeout=60)
            with contextlib.closing(connection), contextlib.suppress(ConnectionError):
                connection.request("GET", path)
                assert connection.getresponse().status == 404
