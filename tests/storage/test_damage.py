import contextlib
import errno
import re
import resource
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest

import dgraphon as dg
from dgraphon.storage.folder import Folder
from dgraphon.storage.group import Group
from tests.support.runs import TILED, after, answer, around, interrupted, kinds, on_path


def flip(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


def cut(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def zero(path):
    """What a crash of the host can leave."""
    path.write_bytes(bytes(path.stat().st_size))


HARMS = [Path.unlink, cut, flip, zero]
each_harm = pytest.mark.parametrize("harm", HARMS)


def scratch_files(run, pattern="*"):
    return sorted(path for path in (run / "dgraphon-scratch").rglob(pattern) if path.is_file())


@each_harm
def test_a_damaged_tile_repeats_only_its_own_task(harm, graph, run, expected, performed):
    with around("gram: done", lambda: harm(scratch_files(run, "gram-tiles/7.3")[0])):
        dg.analyze(graph, output=run, **TILED)
    assert answer(run) == expected["graph"]
    repeated = [stage for (stage, _), times in Counter(performed).items() if times > 1]
    # The packed rows, which its task reads, had been freed.
    assert [stage for stage in repeated if stage != "gram-rows"] == ["gram-tiles"]


@pytest.mark.parametrize(
    "step", ["structure-modes", "gram-pivots", "neighbors-0-evaluate", "cover-0-offer"]
)
@pytest.mark.parametrize("spared", [("open",), ("open", "zarr.json", ".done"), ()])
def test_any_amount_of_damaged_scratch_is_computed_again(step, spared, graph, run, expected):
    interrupted(step, graph, output=run)
    for k, path in enumerate(scratch_files(run)):
        if not path.name.endswith(spared):
            HARMS[k % len(HARMS)](path)
    dg.analyze(graph, output=run, **TILED)
    assert answer(run) == expected["graph"]
    assert kinds(run) == ["result", "zarr.json"]


def resume_and_mend(graph, kinds_of_stage, run, performed):
    """Stop after each such stage; then do so again, and damage its files. Returns all stages."""
    calm = dg.analyze(graph, output=run.with_name("calm"), **TILED).folder.url
    stages, tasks = list(dict.fromkeys(stage for stage, _ in performed)), len(performed)
    # Of the many like rounds of the search for modes, two will do.
    chosen = [
        s for s in stages if s.startswith(kinds_of_stage) and not re.search(r"modes-(?![01]\b)", s)
    ]
    for harmed in (False, True):
        performed.clear()
        for k, stage in enumerate(chosen):
            interrupted(stage, graph, output=run)
            for file in scratch_files(run, f"{stage}/*"):
                if harmed and file.suffix != ".done":
                    HARMS[k % len(HARMS)](file)
        dg.analyze(graph, output=run, **TILED)
        assert answer(run) == answer(calm)
        assert len(performed) > tasks if harmed else len(performed) == tasks
        shutil.rmtree(run)
    return " ".join(stages)


@pytest.mark.parametrize("path", ["sparse", "coarse"])
def test_the_sparse_and_coarse_paths_resume_and_mend_at_every_stage(path, run, performed):
    noise = dg.sample_graph("erdos-renyi", 260, p={"sparse": 0.01, "coarse": 0.3}[path])
    with on_path(path):
        stages = resume_and_mend(noise, ("gram", "neighbors", "cover"), run, performed)
    assert ("gram-tiles" in stages) == ("bounds" in stages) == (path == "coarse")


@pytest.mark.parametrize(
    ("model", "settings", "reached"),
    [
        ("geometric", {"latent_dim": 1, "delta": 0.015}, ["merge", "contract", "walk", "map"]),
        ("blocks", {"p_in": 0.1, "p_out": 0.01}, ["rows", "modes", "sample", "place", "groups"]),
    ],
)
def test_the_search_for_structure_resumes_and_mends_at_every_stage(
    model, settings, reached, run, performed, monkeypatch
):
    monkeypatch.setattr("dgraphon.planning.structure.SKELETON_NODES", 300)
    stages = resume_and_mend(dg.sample_graph(model, 400, **settings), "structure", run, performed)
    assert all(f"structure-{name}" in stages for name in reached), stages


def test_a_damaged_null_graph_is_drawn_again(graph, run):
    wanted = dg.analyze(graph, null=True).null_covering_numbers

    def harm():
        flip(next(run.glob("dgraphon-scratch/*/null-graph/*/bits/c.*")))

    # The second stage of that name is the null model's.
    with (
        contextlib.ExitStack() as stack,
        around("cover: done", lambda: stack.enter_context(around("gram: started", harm))),
    ):
        result = dg.analyze(graph, output=run, null=True)
    assert result.null_covering_numbers.tolist() == wanted.tolist()


def test_a_disk_that_keeps_damaging_files_is_reported(graph, monkeypatch):
    write = Folder.write

    def faulty(self, name, *parts):
        write(self, name, *parts)
        if name == "gram-tiles/0.0":
            flip(Path(self.url, name))

    monkeypatch.setattr(Folder, "write", faulty)
    with pytest.raises(dg.DamagedError, match=r"gram-tiles/0\.0.*did not help"):
        dg.analyze(graph)


@each_harm
@pytest.mark.parametrize("name", ["zarr.json", "bits/c.0.0", "degrees/c.0", "hashes/c.0.0"])
def test_a_damaged_graph_is_reported_by_name(harm, name, graph, store, tmp_path):
    copy = shutil.copytree(store, tmp_path / "graph")
    harm(copy / name)
    with pytest.raises(dg.DamagedError, match=re.escape(str(copy / name))):
        dg.analyze(copy)
    assert dg.open_graph(graph, store=copy, force=True).store.bits(graph.node_ids).any()


@each_harm
def test_a_damaged_result_is_reported_by_name_and_force_replaces_it(harm, graph, run, expected):
    dg.analyze(graph, output=run)
    for path in (*run.glob("result/*/c.*"), run / "result/zarr.json", run / "zarr.json"):
        whole = path.read_bytes()
        harm(path)
        with pytest.raises(dg.DamagedError, match=re.escape(str(path))):
            dg.load_result(run)
        path.write_bytes(whole)
    harm(run / "zarr.json")
    (run / "report.html").touch()
    with pytest.raises(dg.DamagedError, match="--force"):
        dg.analyze(graph, output=run)
    dg.analyze(graph, output=run, force=True)
    assert answer(run) == expected["graph"]
    assert kinds(run) == ["result", "zarr.json"]


def test_no_flipped_bit_changes_a_record_unnoticed(store, tmp_path):
    whole, record = Path(store, "zarr.json").read_bytes(), Group.find(Folder(store)).record
    for at in range(len(whole)):
        changed = bytes([whole[at] ^ 1 << at % 8])
        (tmp_path / "zarr.json").write_bytes(whole[:at] + changed + whole[at + 1 :])
        with contextlib.suppress(dg.DamagedError):
            assert Group.find(Folder(tmp_path)).record == record


def test_a_write_that_the_system_refuses_ends_clearly_and_resumes(graph, run, expected):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)

    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))

    try:
        with after("gram-pivots", no_room), pytest.raises(dg.ResourceError, match="disk is full"):
            dg.analyze(graph, output=run, **TILED)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not scratch_files(run, "*.partial")
    assert dg.analyze(graph, output=run, **TILED).provenance["attempts"] == 2
    assert answer(run) == expected["graph"]


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", disk]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("mounting a small disk takes root")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_full_disk_ends_clearly_and_resumes(graph, small_disk, expected):
    run, filler = small_disk / "run", small_disk / "filler"

    def fill():
        with pytest.raises(OSError) as failure:
            filler.write_bytes(bytes(65 << 20))
        assert failure.value.errno == errno.ENOSPC

    for hook, step in ((after, "gram-pivots"), (after, "cover-0-offer"), (around, "cover: done")):
        with hook(step, fill), pytest.raises(dg.ResourceError, match="disk is full"):
            dg.analyze(graph, output=run, **TILED)
        filler.unlink()
    dg.analyze(graph, output=run, **TILED)
    assert answer(run) == expected["graph"]
    assert kinds(run) == ["result", "zarr.json"]
