"""Plans are arithmetic, so those of huge jobs are checked at once."""

import dataclasses
import re
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dgraphon as dg
from dgraphon.planning.planner import make_plan
from dgraphon.planning.workload import PROCESS_BYTES, Machines, Workload


@given(
    n=st.integers(3, 2_000_000),
    density=st.sampled_from([1e-5, 1e-3, 0.3]),
    workers=st.integers(1, 100),
    threads=st.integers(1, 32),
    gigabytes=st.sampled_from([0.5, 2, 64]),
)
def test_a_plan_fits_and_covers_every_row_once(n, density, workers, threads, gigabytes):
    work = Workload.of_density(n, n, density)
    try:
        plan = make_plan(work, Machines(workers, threads, int(gigabytes * 1e9)))
    except dg.ResourceError as error:
        assert "--memory-limit" in str(error)
        return
    tiling = plan.tiling
    assert plan.peak_memory <= 0.7 * gigabytes * 1e9
    if tiling.sparse:
        assert max(stage.scratch_bytes for stage in plan.exact_stages) < 30 * work.entries + 400 * n
        return
    assert tiling.part_starts[0] == 0 and np.all(np.diff(tiling.part_starts) > 0)
    for tile in {0, tiling.tiles // 2, tiling.tiles - 1}:
        assert tile in tiling.part_tiles(tiling.part_of_tile(tile))
        rows, columns = tiling.gram_tiles(tiling.gram_task(tile, tile // 3))
        assert tile in rows and tile // 3 in columns


def test_sparse_graphs_take_the_sparse_path():
    assert dg.plan(nodes=200_000, density=50 / 200_000, workers=2, memory_limit="2GB").tiling.sparse
    dense = dg.plan(nodes=100_000, workers=2, memory_limit="2GB")
    assert not dense.tiling.sparse
    for memory in ("2GB", "1GB"):
        assert dg.plan(nodes=500_000, density=4e-4, workers=2, memory_limit=memory).tiling.sparse
    assert dense.scratch_bytes < 3 * 100_000**2


def test_hubs_among_scattered_neighbours_are_planned_to_take_longer(monkeypatch):
    monkeypatch.setattr("dgraphon.stages.sparse.scatter._FEWEST_PATHS", 0)
    plane, blocks = (
        dg.plan(dg.sample_graph(model, 10_000)) for model in ("sparse-geometric", "degree-blocks")
    )
    assert plane.work.scatter < 0.1 and blocks.work.scatter > 0.8
    local = dataclasses.replace(blocks, work=dataclasses.replace(blocks.work, scatter=0))
    assert blocks.exact_seconds > local.exact_seconds


def test_threads_without_a_task_of_the_structure_need_no_memory():
    work = Workload.of_density(1_000_000, 1000, 2e-5)
    assert make_plan(work, Machines(1, 2, 10**9)).fits
    assert make_plan(work, Machines(1, 64, 8 * 10**9)).fits


def test_jobs_that_cannot_fit_are_refused_with_a_remedy():
    large = {"nodes": 10_000_000, "density": 2e-6, "workers": 2, "memory_limit": "2GB"}
    with pytest.raises(dg.ResourceError, match=r"--sample \d+") as refusal:
        dg.plan(**large)
    sample = int(re.search(r"--sample (\d+)", str(refusal.value))[1])
    assert sample > 100_000 and dg.plan(**large, sample=sample).fits
    long = dg.plan(nodes=1_000_000, workers=2, memory_limit="16GB")
    assert 2000 <= long.suggested_sample < 1_000_000
    with pytest.raises(dg.ResourceError, match=r"--scratch.*--sample \d+"):
        long.check_disk(10**12, "the disk")


@pytest.mark.parametrize(
    ("model", "n"), [("erdos-renyi", 5000), ("geometric", 5000), ("hyperbolic", 10_000)]
)
def test_allocations_stay_within_the_plan(model, n):
    graph = dg.sample_graph(model, n)
    plan = dg.plan(graph, memory_limit="400MB")
    dg.analyze(graph, memory_limit="400MB")
    tracemalloc.start()
    try:
        dg.analyze(graph, memory_limit="400MB")
        assert tracemalloc.get_traced_memory()[1] < plan.peak_memory - PROCESS_BYTES
    finally:
        tracemalloc.stop()


def test_many_threads_with_little_memory_leave_some_idle_rather_than_refuse():
    work = dataclasses.replace(Workload.of_density(3_000_000, 3_000_000, 4e-6), whole=None)
    plan = make_plan(work, Machines(1, 16, 8 * 10**9))
    assert plan.tiling.sparse and plan.tiling.parts < 16
    assert plan.tiling.held_entries >= 2 * work.entries
