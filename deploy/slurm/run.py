"""Start Dask workers as SLURM jobs, and run a dgraphon command on them."""

import argparse
import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

CLUSTER_FAILURE = 4


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("--jobs", type=int, default=2, help="workers, one to a job")
    parser.add_argument("--cores", type=int, default=4, help="per job")
    parser.add_argument("--memory", default="8GB", help="per job")
    parser.add_argument("--walltime", default="04:00:00", help="per job")
    parser.add_argument("--queue", help="the partition")
    parser.add_argument("--account")
    parser.add_argument("--interface", help="the cluster's network, such as ib0; else loopback")
    parser.add_argument("--gather", type=float, default=300, help="seconds to wait for all jobs")
    parser.add_argument("command", nargs="+", help="after --; it is given --scheduler")
    return parser.parse_args()


def run(options: argparse.Namespace, keys: str) -> int:
    subprocess.run([Path(__file__).resolve().parents[1] / "make-keys.sh", keys], check=True)
    # Dask reads these as it is imported, and the jobs and the command inherit them.
    os.environ["DASK_CONFIG"] = f"{keys}/dask.yaml"
    os.environ.update(MALLOC_TRIM_THRESHOLD_=str(64 << 20), MALLOC_MMAP_THRESHOLD_=str(32 << 20))
    from dask.utils import parse_bytes
    from dask_jobqueue import SLURMCluster
    from distributed import Security

    host = {} if options.interface else {"host": "127.0.0.1"}
    worker = {**host, "dashboard-address": "127.0.0.1:0"}
    with SLURMCluster(
        job_name="dgraphon",
        cores=options.cores,
        processes=1,
        memory=options.memory,
        # The worker's limit is not the job's: its nanny needs room too.
        job_mem=f"{parse_bytes(options.memory) // 2**20 + 256}M",
        walltime=options.walltime,
        queue=options.queue,
        account=options.account,
        interface=options.interface,
        security=Security(),
        scheduler_options={**host, "dashboard": False, "dashboard_address": "127.0.0.1:0"},
        worker_extra_args=["--no-dashboard", *(f"--{k}={v}" for k, v in worker.items())],
    ) as cluster:
        cluster.scale(jobs=options.jobs)
        # Replaces the jobs that are preempted, or reach their time limit.
        cluster.adapt(minimum_jobs=options.jobs, maximum_jobs=options.jobs)
        # Work is cut to suit the workers present at the start. Later ones still take a share.
        with contextlib.suppress(TimeoutError):
            cluster.wait_for_workers(options.jobs, timeout=options.gather)
        command = [*options.command, "--scheduler", cluster.scheduler_address]
        with subprocess.Popen(command) as process:
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, lambda number, _: process.send_signal(number))
            code = process.wait()
        return code if code >= 0 else 128 - code


if __name__ == "__main__":
    arguments = parse()
    # Unwinding cancels the jobs in the queue.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        # The jobs read the key from here, so the working folder must be one that they share.
        with tempfile.TemporaryDirectory(prefix=".dgraphon-keys-", dir=os.getcwd()) as folder:
            sys.exit(run(arguments, folder))
    except Exception:
        traceback.print_exc()
        sys.exit(CLUSTER_FAILURE)
