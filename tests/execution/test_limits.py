"""What a job may use, and what it may send."""

import pickle

import psutil
import pytest

import dgraphon as dg
from dgraphon.execution.parcel import wrap
from dgraphon.execution.threads import available_memory
from dgraphon.storage.folder import Folder


@pytest.mark.parametrize(
    ("groups", "limits"),
    [
        ("0::/", {"memory.max": 1000}),
        ("0::/slice/unit", {"slice/memory.max": "max", "slice/unit/memory.max": 1000}),
        ("0::/slice/unit", {"slice/unit/memory.high": 1000, "slice/unit/memory.max": 2000}),
        ("0::/job/step/task", {"job/memory.max": 1000, "job/step/task/memory.max": "max"}),
        ("0::/job", {"job/memory.max": 1000, "other/memory.max": 5}),
        (
            "4:cpu:/x\n3:memory:/slurm/job/step\n0::/",
            {"memory/slurm/job/memory.limit_in_bytes": 1000},
        ),
        # A container that is told its host's name for the group, and sees it at the root.
        ("3:memory:/docker/abc", {"memory/memory.limit_in_bytes": 1000}),
    ],
)
def test_the_memory_limit_of_a_job_or_unit_is_found(groups, limits, tmp_path):
    assert 10**6 < available_memory(tmp_path) <= psutil.virtual_memory().total
    Folder(tmp_path).write("proc/self/cgroup", f"{groups}\n".encode())
    for name, value in limits.items():
        Folder(tmp_path).write(f"sys/fs/cgroup/{name}", f"{value}\n".encode())
    assert available_memory(tmp_path) == 1000


@pytest.mark.parametrize(
    "folder",
    [
        Folder("s3://bucket/run", {"secret": "hunter2"}),
        Folder("s3://bucket/run", {"client_kwargs": {"aws_secret_access_key": "hunter2"}}),
        Folder("s3://bucket/run", {"endpoint_url": "http://me:hunter2@localhost"}),
        Folder("https://localhost/graph", {"headers": {"Authorization": "hunter2"}}),
        Folder("sftp://me:hunter2@localhost/run"),
    ],
)
def test_a_secret_is_packed_only_for_a_private_connection(folder):
    for function, item in ((folder.get, "x"), (str, [folder]), (lambda _: folder, 0)):
        with pytest.raises(dg.InputError, match=r"unencrypted to tcp://far.*TLS") as failure:
            wrap(function, "tcp://far:8786")(item)
        assert "hunter2" not in str(failure.value)
        assert b"hunter2" in wrap(function, None)(item)


def test_other_options_travel_and_a_disk_takes_none(tmp_path):
    options = {"anon": False, "key": None, "client_kwargs": {"endpoint_url": "http://localhost:1"}}
    parcel = wrap(vars, "tcp://far:8786")
    assert pickle.loads(parcel(Folder("s3://bucket", options)))["storage_options"] == options
    assert b"hunter2" not in parcel(Folder(tmp_path, {"secret": "hunter2"}))
