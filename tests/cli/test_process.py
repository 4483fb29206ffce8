"""The command as a process: signals, kills, output streams and exit codes."""

import http.server
import random
import re
import signal
import subprocess
import sys
import threading
from pathlib import Path

import psutil
import pytest

import dgraphon as dg
from dgraphon.execution.connect import local_client
from dgraphon.jobs.sources import find_stored
from dgraphon.storage.folder import Folder
from dgraphon.storage.run import is_run
from dgraphon.storage.temporary import Temporary
from tests.support import processes
from tests.support.kills import Job, strike
from tests.support.processes import python
from tests.support.runs import answer, kinds

# So many small tasks that a run is still under way when a signal reaches it.
SLOW = ["--chunk-size", 32]


def test_kills_of_workers_and_of_the_job_lose_only_time(edges, run, expected, temp):
    job, rng = Job([edges, "--workers", 2, *SLOW], run), random.Random(0)
    for stage, victim in (("structure", "worker"), ("neighbors", "job"), ("cover", "worker")):
        assert strike(job, stage, victim, 1, rng)
    job.check(expected["edges"])
    assert job.done and dg.load_result(run).provenance["attempts"] == 2
    assert not list(temp.iterdir())
    # Dask has nothing to say, even about the dead. And the lock was free at once.
    for line in job.log.read_text().splitlines():
        assert re.match(r"\d{4}-\d\d-\d\dT[\d:]{8} ", line) and "locked" not in line, line


@pytest.mark.parametrize(
    ("number", "options"), [(signal.SIGINT, ["--workers", 1]), (signal.SIGTERM, [])]
)
def test_a_signal_leaves_a_run_that_resumes(number, options, graph, store, run, expected, temp):
    job = Job([store, *SLOW, *options], run)
    assert job.watch(lambda: job.finished_tasks("gram"))
    # A terminal, systemd and SLURM all signal the workers too.
    for process in (*job.workers(), job.process):
        process.send_signal(number)
    assert job.process.wait() == 128 + number
    lines = list(filter(None, job.log.read_text().splitlines()))
    assert lines[-1].startswith("Stopped") and all(line[0].isdigit() for line in lines[:-1]), lines
    assert kinds(run) == ["dgraphon", "zarr.json"] and not list(temp.iterdir())
    assert dg.analyze(graph, output=run, chunk_size=32).provenance["attempts"] == 2
    assert answer(run) == expected["graph"]


def test_local_workers_are_closed_to_other_users(temp):
    script = (
        "import sys; from dgraphon.execution.connect import local_client\n"
        "with local_client(1, None) as client:\n"
        "    print(client.scheduler.address, flush=True); sys.stdin.read()"
    )
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with psutil.Popen([sys.executable, "-c", script], text=True, **pipes) as process:
        assert process.stdout.readline().startswith("tls://127.0.0.1:")
        processes.assert_closed(process)
        assert [path.stat().st_mode & 0o77 for path in temp.iterdir()] == [0]
        assert process.communicate() == ("", "")
    assert not list(temp.iterdir())


def test_a_web_server_that_answers_every_path_is_no_damaged_store(edges):
    class Anything(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Length", str(edges.stat().st_size))
            self.end_headers()
            self.wfile.write(edges.read_bytes())

    pytest.importorskip("aiohttp")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Anything) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/edges.csv"
        try:
            assert not is_run(Folder(url)) and find_stored(url, None, {}) is None
        finally:
            server.shutdown()


def test_workers_too_small_to_start_are_refused():
    with pytest.raises(dg.ResourceError, match="--memory-limit"), local_client(2, 50 * 10**6):
        pass


def test_a_killed_process_keeps_no_temporary_folder_and_a_live_one_does(temp):
    alive = Temporary()
    (temp / "dgraphon-of-the-user").mkdir()
    script = (
        "import os, dgraphon.storage.temporary as t; x = t.Temporary(); os.kill(os.getpid(), 9)"
    )
    assert python("-c", script).returncode == -9
    assert len(list(temp.iterdir())) == 3
    assert python("-c", "import dgraphon.storage.temporary as t; t.Temporary()").returncode == 0
    assert set(temp.iterdir()) == {Path(alive.path).parent, temp / "dgraphon-of-the-user"}


@pytest.mark.parametrize(
    ("failure", "code"),
    [
        ("dg.InputError('x')", 2),
        ("click.ClickException('x')", 2),
        ("dg.DamagedError('x')", 3),
        ("dg.ClusterError('x')", 4),
        ("EOFError('x')", 5),
        ("KeyError('s3://name:hunter2@bucket')", 5),
        ("BrokenPipeError(32, 'x')", 141),
    ],
)
def test_no_failure_exits_with_the_code_for_a_change(failure, code):
    script = (
        "import click, dgraphon as dg, dgraphon.cli\n"
        f"def fail(*_, **__): raise {failure}\n"
        "dg.open_graph = fail; dgraphon.cli.main()"
    )
    done = python("-c", script, "ingest", "edges.csv", "graph", "--json")
    assert (done.returncode, done.stdout) == (code, "")
    assert "hunter2" not in done.stderr


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("log_too", [False, True])
def test_an_answer_to_a_full_disk_gets_one_line(log_too, store):
    command = sys.executable, "-m", "dgraphon", "ingest", store, store, "--json"
    with open("/dev/full", "w") as full:
        done = subprocess.run(command, stdout=full, stderr=full if log_too else subprocess.PIPE)
    assert done.returncode == 2
    assert log_too or re.fullmatch(rb"Error: .*No space left on device.\n", done.stderr)
