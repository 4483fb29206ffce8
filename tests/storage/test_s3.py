"""Against a real S3 server, SeaweedFS."""

import contextlib
import json
import os
import random
import shutil
import signal
import socket
import sys
import uuid

import pytest

import dgraphon as dg
from dgraphon.execution.connect import scheduler_client
from dgraphon.storage.folder import Folder
from tests.support.bundles import check_bundles
from tests.support.processes import DEPLOY, Dask, dgraphon, free_port, python, running, until
from tests.support.runs import TILED, answer, around, interrupted

pytestmark = pytest.mark.skipif(
    not (shutil.which("weed") or os.environ.get("DGRAPHON_TEST_SERVERS")),
    reason="SeaweedFS's `weed` is not on PATH",
)
KEY, SECRET = "key-of-the-tests", "secret-of-the-tests"
ANALYZE = sys.executable, "-m", "dgraphon", "analyze"


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    import s3fs

    folder = tmp_path_factory.mktemp("s3")
    rights = {
        KEY: ["Admin", "Read", "Write", "List"],
        "no-admin": ["Read", "Write", "List"],
    }
    identities = [
        {"name": key, "credentials": [{"accessKey": key, "secretKey": SECRET}], "actions": actions}
        for key, actions in rights.items()
    ]
    (folder / "s3.json").write_text(json.dumps({"identities": identities}))
    # Each server also takes its port plus 10,000; all lie below those that the system hands out.
    first = random.randrange(11_000, 22_000)
    ports = {role: first + k for k, role in enumerate(("master", "volume", "filer", "s3"))}
    options = (
        f"-dir={folder} -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -volume.max=100 "
        f"-master.volumeSizeLimitMB=64 -s3 -s3.config={folder}/s3.json -s3.port.iceberg=0"
    ).split() + [f"-{role}.port={port}" for role, port in ports.items()]
    env = {
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{ports['s3']}",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }

    def ready():
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", ports["s3"])):
            return True

    with running("weed", "server", *options), pytest.MonkeyPatch.context() as patch:
        for name, value in env.items():
            patch.setenv(name, value)
        until(ready)
        system = s3fs.S3FileSystem(use_listings_cache=False)
        system.mkdir("bucket")
        yield system
    s3fs.S3FileSystem.clear_instance_cache()


@pytest.fixture
def url(s3):
    return f"s3://bucket/{uuid.uuid4().hex}"


@pytest.fixture(scope="module")
def dask(s3, tmp_path_factory):
    with Dask(tmp_path_factory.mktemp("dask")) as dask:
        dask.worker(), dask.worker()
        yield dask


def stored(url):
    return sorted({name.partition("/")[0].partition("-")[0] for name in Folder(url).files()})


def test_the_whole_job_survives_a_kill_and_shows_no_credential(s3, dask, url, edges, expected, run):
    graph, output, log = f"{url}/graph", f"{url}/run", run.with_suffix(".log")
    assert dgraphon("ingest", edges, graph).returncode == 0
    arguments = graph, "-o", output, "--scheduler", dask.address, "--chunk-size", 128, "--json"
    with running(*ANALYZE, *arguments, log=log) as first:
        until(lambda: any("/neighbors-" in name for name in Folder(output).files()))
        first.kill()
    done = dgraphon("analyze", *arguments)
    assert done.returncode == 0, done.stderr
    assert "tasks were already done" in done.stderr
    assert json.loads(done.stdout)["provenance"]["attempts"] == 2
    assert answer(output) == expected["edges"]
    assert stored(output) == ["report.html", "result", "zarr.json"]
    texts = [done.stdout, done.stderr, log.read_text(), dask.log.read_text()]
    texts += [data.decode("latin-1") for data in s3.cat(s3.find(url)).values()]
    assert not any(secret in text for text in texts for secret in (KEY, SECRET))


def test_a_laptop_analyses_its_own_file_through_s3(dask, url, edges, expected, run, monkeypatch):
    # No other process finds the client's files at this path.
    monkeypatch.chdir(run.parent)
    with scheduler_client(dask.address, None) as client:
        options = {"output": "/proc/self/cwd/run", "client": client}
        with pytest.raises(dg.ClusterError, match="cannot see"):
            dg.analyze(edges, **options)
        interrupted("gram-rows", edges, scratch=url, **options)
        (chunk,) = (name for name in Folder(url).files() if name.endswith("copy/hashes/c.0.0"))
        Folder(url).write(chunk, b"damaged")
        result = dg.analyze(edges, scratch=url, **options, **TILED)
        assert len(result.labels(result.radii[-2])) == 400
    assert answer(run) == expected["edges"]
    assert stored(url) == []


def test_graphs_are_sampled_replaced_and_checked(dask, url, graph, expected):
    with scheduler_client(dask.address, None) as client:
        dg.sample_graph("blocks", 100, store=url, client=client)
        with pytest.raises(dg.InputError, match="--force"):
            dg.open_graph(graph, store=url)
    assert dg.open_graph(graph, store=url, force=True).store.fingerprint == graph.store.fingerprint
    assert Folder(url).files() == graph.store.folder.files()
    Folder(url).remove("bits/c.0.0")
    with pytest.raises(dg.DamagedError, match=f"{url}/bits/c.0.0 is missing"):
        dg.analyze(url)


def test_damaged_scratch_is_repaired_and_a_second_writer_refused(url, graph, expected):
    def meddle():
        with pytest.raises(dg.InputError, match="Another dgraphon"):
            dg.analyze(graph, output=url)
        Folder(url).remove_files(
            [name for name in Folder(url).files() if name.endswith("gram-tiles/7.3")]
        )

    with around("gram: done", meddle):
        dg.analyze(graph, output=url, keep_gram=f"{url}-gram", **TILED)
    assert answer(url) == expected["graph"]
    assert stored(url) == ["result", "zarr.json"]
    assert stored(f"{url}-gram") == ["c.0.0", "zarr.json"]


def test_members_of_a_bundle_are_read_by_range(url):
    check_bundles(Folder(url))


def test_a_suspended_run_loses_its_lease_and_spoils_nothing(url, store, graph, expected, run):
    log = run.with_suffix(".log")
    with running(*ANALYZE, store, "-o", url, "--rho", 0.5, "--chunk-size", 32, log=log) as sleeper:
        until(lambda: any("/gram-" in name for name in Folder(url).files()))
        sleeper.send_signal(signal.SIGSTOP)
        dg.analyze(graph, output=url)
        sleeper.send_signal(signal.SIGCONT)
        assert sleeper.wait() == 2 and "took over" in log.read_text(), log.read_text()
    assert answer(url) == expected["graph"]
    assert stored(url) == ["result", "zarr.json"]


def test_the_nightly_script_compares_runs(url, store, graph):
    dg.analyze(graph, output=f"{url}/2020-01-01")
    interrupted("gram-rows", graph, output=f"{url}/2020-01-02")
    done = python(DEPLOY / "nightly.py", store, url)
    assert done.returncode == 0 and "2020-01-01" in done.stdout, done.stderr
    assert stored(f"{url}/2020-01-02") == []


def test_denied_deletes_are_refused_at_once_and_never_pass_in_silence(s3, graph):
    bucket, arn = uuid.uuid4().hex, "arn:aws:s3:::"
    s3.mkdir(bucket)
    rule = {"Effect": "Deny", "Principal": "*", "Action": "s3:DeleteObject"}
    policy = {"Version": "2012-10-17", "Statement": [rule | {"Resource": f"{arn}{bucket}/*"}]}
    s3.call_s3("put_bucket_policy", Bucket=bucket, Policy=json.dumps(policy))
    options = {"key": "no-admin", "secret": SECRET}
    for place in ("output", "scratch"):
        with pytest.raises(dg.InputError, match="s3:DeleteObject"):
            dg.analyze(graph, **{place: f"s3://{bucket}/{place}"}, storage_options=options)
    folder = Folder(f"s3://{bucket}", options)
    left = folder.files()
    assert s3.du(bucket) == 0 and len(left) == 2
    for delete in (lambda: folder.remove("scratch"), lambda: folder.remove_files(left)):
        with pytest.raises(dg.InputError, match="refused"):
            delete()


@pytest.mark.parametrize("place", ["source", "--output", "--scratch"])
@pytest.mark.parametrize(
    ("env", "bucket", "code"),
    [
        ({"AWS_SECRET_ACCESS_KEY": "wrong-secret"}, "bucket", 2),
        ({"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}, "bucket", 2),
        # SeaweedFS makes an administrator's missing bucket.
        ({"AWS_ACCESS_KEY_ID": "no-admin"}, "no-such-bucket", 2),
        ({"AWS_ENDPOINT_URL": "closed", "AWS_MAX_ATTEMPTS": "1"}, "bucket", 4),
    ],
)
def test_a_wrong_setting_gets_one_line(place, env, bucket, code, s3, store, tmp_path):
    if "AWS_ENDPOINT_URL" in env:
        env = env | {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{free_port()}"}
    url = f"s3://{bucket}/folder"
    arguments = [url] if place == "source" else [store, place, url]
    done = dgraphon("analyze", *arguments, "--json", env=env | {"HOME": str(tmp_path)})
    assert (done.returncode, done.stdout) == (code, ""), done.stderr
    (line,) = done.stderr.splitlines()
    assert url in line and len(line) < 400
    assert not any(secret in line for secret in (KEY, SECRET, "wrong-secret"))
