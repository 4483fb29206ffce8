"""deploy/slurm/run.py, through a real single-node SLURM."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.processes import DEPLOY
from tests.support.runs import answer, kinds


@pytest.mark.skipif(
    not os.environ.get("DGRAPHON_TEST_SERVERS"),
    reason="starts SLURM's daemons as root; set DGRAPHON_TEST_SERVERS=1",
)
def test_the_recipe_runs_and_leaves_no_job_or_key(edges, run, expected, tmp_path):
    recipe = [DEPLOY / "slurm" / "run.py", "--jobs", "2", "--cores", "1", "--memory", "1GB"]
    command = ["-m", "dgraphon", "analyze", edges, "--output", run, "--chunk-size", "128"]
    with_slurm = Path(__file__).with_name("with-slurm.sh")
    # In namespaces of their own, the daemons reach no network and end with the script.
    apart = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
    done = subprocess.run(
        [*apart, with_slurm, sys.executable, *recipe, "--", sys.executable, *command],
        capture_output=True,
        text=True,
        cwd=tmp_path,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    assert answer(run) == expected["edges"]
    assert kinds(run) == ["graph", "report.html", "result", "zarr.json"]
    logs = [path.read_text() for path in tmp_path.glob("slurm-*.out")]
    assert len(logs) == 2 and all("Registered to:" in log and "tls://" in log for log in logs)
    assert "Jobs left: 0" in done.stdout and not list(tmp_path.glob(".dgraphon-keys-*"))
