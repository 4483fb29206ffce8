"""Plan a million dense nodes on 64 workers of 16 cores, and submit that plan's Gram tasks.

They go, all at once, to a real scheduler with no workers, in this process. An analysis submits
only a window of them at a time, so this is the most that client and scheduler could ever hold.
"""

import json
import logging
import time
from functools import partial

import distributed
import psutil

import dgraphon as dg
from dgraphon.execution.runner import _perform
from dgraphon.stages.gram import _multiply_tiles
from dgraphon.storage.scratch import Scratch

if __name__ == "__main__":
    plan = dg.plan(nodes=1_000_000, workers=64, threads=16, memory_limit="64GB")
    store = dg.sample_graph("geometric", 100).store
    task = partial(_perform, _multiply_tiles, (), store, Scratch(store.folder), plan.tiling, "gram")
    loopback = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=0, silence_logs=logging.ERROR, **loopback) as cluster,
        distributed.Client(cluster) as client,
    ):
        start = time.perf_counter()
        futures = [client.submit(task, k, pure=False) for k in range(plan.tiling.gram_tasks)]
        while len(cluster.scheduler.tasks) < len(futures):
            time.sleep(0.1)
        held = {"tasks": len(futures), "seconds": time.perf_counter() - start}
        held["bytes"] = psutil.Process().memory_info().rss
    stages = [
        [
            s.name,
            s.tasks,
            plan.stage_memory(s),
            s.scratch_bytes,
            s.traffic_bytes,
            plan.stage_seconds(s),
        ]
        for s in plan.stages
    ]
    print(json.dumps({"stages": stages, "held": held}))
