"""Against `dask scheduler` and `dask worker` processes."""

import os
import re
import shutil
import signal
import socket
import subprocess
import threading
import time
from pathlib import Path
from unittest import mock

import distributed
import pytest
import yaml

import dgraphon as dg
from dgraphon.execution import cluster, parcel
from dgraphon.execution.connect import choose_executor, scheduler_client
from tests.support import processes
from tests.support.processes import DEPLOY, Dask, dgraphon, free_port, until
from tests.support.runs import TILED, after, answer, kinds


@pytest.fixture(scope="module")
def shared_dask(tmp_path_factory):
    # Dask gives up on a task at its first dead worker, so that few have to be started.
    strict = {"DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "0"}
    with Dask(tmp_path_factory.mktemp("dask"), strict) as dask:
        yield dask


@pytest.fixture
def client(shared_dask):
    with scheduler_client(None, shared_dask.address and shared_dask.file) as client:
        yield client


@pytest.fixture
def start(shared_dask, client):
    """Starts a worker that lasts for the test."""
    workers = []

    def start(*options, **settings):
        known = set(client.nthreads())
        workers.append(shared_dask.worker(*options, **settings))
        until(lambda: set(client.nthreads()) - known)
        return workers[-1]

    yield start
    for worker in workers:
        if worker.poll() is None:
            worker.kill()
    until(lambda: not client.nthreads())


def test_workers_are_waited_for_and_may_join_leave_and_die(start, client, edges, run, expected):
    with pytest.raises(dg.ClusterError, match=r"no worker.*--wait-for-workers"):
        dg.analyze(edges, output=run, client=client, wait_for_workers=0)
    assert not run.exists()
    workers, look = [], cluster.Cluster._workers

    def find_none_at_first(self):
        found = look(self)
        if not workers:
            workers.append(start())
            self._usable_at = time.monotonic()
        return found

    with (
        mock.patch.object(cluster.Cluster, "_workers", find_none_at_first),
        after("gram-rows", lambda: workers.append(start())),
        after("gram-tiles", lambda: workers[0].terminate()),
        after("neighbors-0-shortlist", lambda: workers[1].kill()),
        pytest.raises(dg.ClusterError, match="no worker"),
    ):
        dg.analyze(edges, output=run, client=client, wait_for_workers=1, **TILED)
    start()
    assert dg.analyze(edges, output=run, client=client, **TILED).provenance["attempts"] == 2
    assert answer(run) == expected["edges"]
    assert kinds(run) == ["graph", "result", "zarr.json"]


def test_an_attached_client_is_used_and_left_open(graph, run, expected, tmp_path):
    loopback = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with distributed.Client(processes=False, n_workers=1, **loopback) as attached:
        result = dg.analyze(graph, output=run, scratch=tmp_path / "scratch")
        assert attached.status == "running"
    assert not result.provenance["machines"]["embedded"]
    assert answer(run) == expected["graph"]
    assert len(result.labels(result.radii[-3])) == graph.n_nodes
    with pytest.raises(dg.InputError, match=r"distributed\.Client"):
        dg.analyze(graph, client="tcp://127.0.0.1:8786")


def test_an_adaptive_cluster_is_woken_from_no_workers(graph, run, expected):
    loopback = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(0, 1, processes=False, **loopback) as adaptive:
        adaptive.adapt(minimum=0, maximum=1, interval="50ms")
        with distributed.Client(adaptive, set_as_default=False) as client:
            dg.analyze(graph, output=run, client=client, wait_for_workers=60)
            until(lambda: not client.nthreads())
    assert answer(run) == expected["graph"]


def test_secrets_go_to_no_worker_beyond_this_host_in_clear(start, client, graph, monkeypatch):
    for address in ("tls://10.0.0.1:8786", "tcp://127.0.0.1:8786", "inproc://10.0.0.1/7/1"):
        assert parcel._PRIVATE.fullmatch(address)
    for address in ("tcp://10.0.0.1:8786", "tcp://127.example.org:8786", "ucx://head:8786"):
        assert not parcel._PRIVATE.fullmatch(address)
    start()
    places = {"scratch": "memory://scratch", "storage_options": {"password": "hunter2"}}
    with pytest.raises(dg.ClusterError, match="cannot see"):
        dg.analyze(graph, client=client, **places)
    # Now loopback stands for another host.
    monkeypatch.setattr(parcel, "_PRIVATE", re.compile("tls://.*"))
    with pytest.raises(dg.InputError, match=r"'password' in storage_options.*unencrypted"):
        dg.analyze(graph, client=client, **places)
    stored = dg.open_graph(graph, store="memory://graph", storage_options={"password": "hunter2"})
    with client.as_current(), pytest.raises(dg.InputError, match="unencrypted"):
        stored.to_dask()


def test_a_dead_workers_tasks_get_a_second_chance_and_no_third(start, client, tmp_path):
    def deadly(item):
        if item == "always" or (item == "once" and not (tmp_path / "died").exists()):
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return item

    for _ in range(3):
        start()
    items, executor = ["once", *"abcdefgh"], choose_executor(client)
    assert dict(executor(deadly, items, "step")) == {item: item for item in items}
    with pytest.raises(dg.ClusterError, match=r"kept dying during step.*memory"):
        list(executor(deadly, ["always"], "step"))


def test_tasks_leave_a_paused_worker_and_an_interrupt_cancels_them(start, client, tmp_path, ctrl_c):
    def pause(dask_worker):
        dask_worker.status = distributed.Status.paused

    def pausing(item):
        worker = distributed.get_worker()
        if worker.name == "short":
            worker.loop.add_callback(pause, worker)
            time.sleep(0.1)
        return item

    start("--name", "short", env={"DASK_DISTRIBUTED__WORKER__MEMORY__PAUSE": "False"})
    start()
    executor = choose_executor(client)
    assert sorted(executor(pausing, range(4), "step")) == [(k, k) for k in range(4)]

    def blocking(item):
        (tmp_path / str(item)).touch()
        while not (tmp_path / "go").exists():
            time.sleep(0.01)

    def tasks_on_workers():
        return sum(client.run(lambda dask_worker: len(dask_worker.state.tasks)).values())

    def press_ctrl_c():
        until(lambda: any(tmp_path.iterdir()) and tasks_on_workers() > 1)
        ctrl_c()

    until(lambda: not tasks_on_workers())
    threading.Thread(target=press_ctrl_c).start()
    with pytest.raises(KeyboardInterrupt):
        list(executor(blocking, range(50), "step"))
    until(lambda: tasks_on_workers() == 1)
    (tmp_path / "go").touch()
    assert list(executor(str, [1], "step")) == [(1, "1")]
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("fault", ["cannot run dgraphon", "but a worker has", "on Python 2.7"])
def test_a_worker_needs_the_same_dgraphon(fault, start, client, graph, tmp_path, monkeypatch):
    package = shutil.copytree(Path(dg.__file__).parent, tmp_path / "dgraphon")
    if "cannot" in fault:
        (package / "__init__.py").write_text(
            "raise ModuleNotFoundError('No module named dgraphon')"
        )
    elif "Python" in fault:
        monkeypatch.setattr(parcel, "sys", mock.Mock(version_info=mock.Mock(major=2, minor=7)))
    else:
        (package / "kernels" / "new.py").write_text("# another checkout")
    start(env={"PYTHONPATH": str(tmp_path)})
    with pytest.raises(dg.ClusterError, match=fault):
        dg.analyze(graph, client=client)
    # A worker that joins late is not asked at the start.
    monkeypatch.setattr(cluster.Cluster, "_ask", lambda *_: {})
    with pytest.raises(dg.ClusterError, match=fault):
        dg.analyze(graph, client=client)


def test_a_worker_must_see_the_scratch(start, client, graph, tmp_path, monkeypatch):
    if not os.path.isdir("/proc/self/cwd"):
        pytest.skip("needs a path that differs from process to process")
    start()
    monkeypatch.chdir(tmp_path)
    with pytest.raises(dg.ClusterError, match=r"Worker .* cannot see the scratch.*--scratch"):
        dg.analyze(graph, client=client, scratch="/proc/self/cwd/scratch")
    monkeypatch.setattr(cluster.Cluster, "_ask", lambda *_: {})
    with pytest.raises(dg.ClusterError, match=r"A worker .* cannot see the scratch.*--scratch"):
        dg.analyze(graph, client=client, scratch="/proc/self/cwd/scratch")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP])
def test_a_scheduler_that_dies_or_hangs_ends_the_run(blow, graph, run, expected, monkeypatch):
    def strike():
        dask.scheduler.send_signal(blow)
        monkeypatch.setattr(cluster, "SILENCE_SECONDS", 0.2)

    with Dask(run.parent) as dask:
        dask.worker()
        with (
            scheduler_client(dask.address, None) as client,
            after("gram-rows", strike),
            pytest.raises(dg.ClusterError, match="scheduler"),
        ):
            dg.analyze(graph, output=run, client=client, **TILED)
    assert dg.analyze(graph, output=run, **TILED).provenance["attempts"] == 2
    assert answer(run) == expected["graph"]


def test_an_absent_scheduler_is_reported(tmp_path, monkeypatch, request):
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", "200ms")
    (tmp_path / "empty").touch()
    silent = socket.create_server(("127.0.0.1", 0))
    request.addfinalizer(silent.close)
    for address, file, message in (
        (f"127.0.0.1:{silent.getsockname()[1]}", None, "does not answer"),
        (f"tls://127.0.0.1:{free_port()}", None, "no TLS key"),
        (f"tcp://127.0.0.1:{free_port()}", None, "Cannot reach the scheduler"),
        ("nonsense://127.0.0.1:port", None, "Cannot reach the scheduler"),
        (None, tmp_path / "missing", "No such file"),
        (None, tmp_path / "empty", "names no scheduler"),
    ):
        with pytest.raises(dg.ClusterError, match=message), scheduler_client(address, file):
            pass


@pytest.mark.skipif(not shutil.which("openssl"), reason="make-keys.sh needs openssl")
def test_the_recipes_keys_admit_only_their_holders(store, run, expected, tmp_path):
    for name in ("ours", "theirs"):
        subprocess.run([DEPLOY / "make-keys.sh", tmp_path / name], check=True)
    env = {"DASK_CONFIG": str(tmp_path / "ours" / "dask.yaml")}
    with Dask(tmp_path, env) as dask:
        worker = dask.worker()
        done = dgraphon("analyze", store, "-o", run, "--scheduler-file", dask.file, env=env)
        assert done.returncode == 0, done.stderr
        assert answer(run) == expected["graph"]
        assert dask.address.startswith("tls://")
        processes.assert_closed(dask.scheduler, worker)
        # A stranger who trusts the cluster, but whom the cluster does not trust.
        settings = yaml.safe_load(Path(env["DASK_CONFIG"]).read_text())
        stranger = distributed.Security(
            tls_ca_file=settings["distributed"]["comm"]["tls"]["ca-file"],
            tls_client_cert=str(tmp_path / "theirs" / "cert.pem"),
            tls_client_key=str(tmp_path / "theirs" / "key.pem"),
        )
        with pytest.raises(OSError):
            distributed.Client(dask.address, security=stranger, timeout=1, set_as_default=False)


def test_a_lazy_matrix_is_computed_by_the_workers(start, client, graph, monkeypatch):
    monkeypatch.setattr("dgraphon.stages.products.TILE", 200)
    result = dg.analyze(graph)
    start()
    wanted, lazy = result.distances().mean(axis=1), result.distance_matrix()
    # From here on, this process could not read a row of the graph.
    monkeypatch.setattr("dgraphon.storage.chunks.read_checked", None)
    assert client.compute(lazy.mean(axis=1)).result() == pytest.approx(wanted)
    assert client.compute(result.graph.to_dask().sum()).result() == 2 * graph.n_edges


def test_packings_and_lower_bounds_are_computed_by_the_workers(start, client, graph, monkeypatch):
    alone = dg.analyze(graph)
    wanted = dg.packing_test(alone, radius=0.05).witnesses, alone.lower_bounds
    start()
    result = dg.analyze(graph, client=client)
    monkeypatch.setattr("dgraphon.storage.graph.GraphStore.bits", None)
    assert dg.packing_test(result, radius=0.05).witnesses.tolist() == wanted[0].tolist()
    assert result.lower_bounds.tolist() == wanted[1].tolist()
