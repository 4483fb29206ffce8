"""Sources cut into many pieces give what a plain dense calculation gives."""

import gzip
import tracemalloc
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import dask.array as da
import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest
import scipy.sparse as sp

from dgraphon.errors import InputError, ResourceError
from dgraphon.readers.formats import arrays
from dgraphon.readers.names import Numbering
from dgraphon.readers.text import blocks


def backwards(function, items, label):
    with ThreadPoolExecutor(2) as pool:
        return reversed(list(zip(items, pool.map(function, items), strict=True)))


def assert_matches(graph, arcs):
    loops = np.eye(len(arcs), dtype=bool)
    assert np.array_equal(graph.matrix, (arcs | arcs.T) & ~loops)
    assert graph.info["self_loops"] == arcs.trace()
    assert graph.info["one_way"] == (arcs & ~arcs.T).sum()
    assert graph.info["both_ways"] == (arcs & arcs.T & ~loops).sum() // 2


@pytest.mark.parametrize("chunks", [(2100, 301), (333, 2100), (1001, 707)])
def test_each_chunk_of_a_dense_matrix_is_read_once(read, chunks):
    arcs = np.random.default_rng(0).random((2100, 2100)) < 0.05
    visits = Counter()

    def visit(block, block_id=None):
        visits[block_id] += 1
        return block

    source = da.from_array(arcs * np.uint8(3), chunks).map_blocks(
        visit, meta=np.zeros((0, 0), "u1")
    )
    assert_matches(read(source, backwards, memory_limit=60_000_000), arcs)
    assert len(visits) == source.npartitions
    assert set(visits.values()) == {1}


@pytest.mark.parametrize("density", [0.01, 0.3])
def test_sparse_matrices_in_steps(read, monkeypatch, density):
    monkeypatch.setattr(arrays, "SPARSE_STEP", 100)
    weights = sp.random_array((300, 300), density=density, rng=np.random.default_rng(1))
    for source in (weights.tocsr(), weights.tocsc()):
        assert_matches(read(source, memory_limit=10**6), weights.toarray() > 0)
        assert_matches(read(source, threshold=0.5), weights.toarray() > 0.5)


@pytest.mark.parametrize("form", ["{}", "{:04}", "n{:04}", "{}000000000", "a longer name {:04}"])
def test_a_long_edge_list_under_a_small_limit(read_text, monkeypatch, form):
    monkeypatch.setattr(blocks, "FIRST_BYTES", 500)
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 5000)
    rng = np.random.default_rng(2)
    pairs = rng.integers(0, 1200, (20_000, 2))
    pairs[:5000, 0] = 7
    pairs[-3000:] = rng.integers(1000, 1200, (3000, 2))
    text = "".join(f"{form.format(u)},{form.format(v)}\n" for u, v in pairs)
    graph = read_text(text, run=backwards, memory_limit=4 * 10**6)
    arcs = np.zeros((1200, 1200), bool)
    arcs[tuple(pairs.T)] = True
    assert graph.ids == [form.format(k) for k in range(1200)]
    assert_matches(graph, arcs)
    proper = (pairs[:, 0] != pairs[:, 1]).sum()
    assert graph.info["repeats"] == proper - (arcs.sum() - arcs.trace())


def test_too_many_names_for_the_limit_are_refused(read_text):
    with pytest.raises(ResourceError, match=r"names of [\d,]+ nodes.*--memory-limit"):
        read_text("".join(f"a{k},b{k}\n" for k in range(2000)), memory_limit=10**6)


@pytest.mark.parametrize("kind", ["directed", "bipartite"])
def test_sides_and_directions_across_tiles(read, kind):
    arcs = np.random.default_rng(3).random((2100, 2100 if kind == "directed" else 70)) < 0.05
    for source in (np.asfortranarray(arcs), da.from_array(arcs, (777, 333))):
        found = read(source, backwards, memory_limit=60_000_000, **{kind: True}).arcs
        assert np.array_equal(
            found, arcs & ~np.eye(2100, dtype=bool) if kind == "directed" else arcs
        )


def test_a_header_that_declares_more_than_the_file_holds_costs_nothing(read, tmp_path):
    with open(tmp_path / "a.npy", "wb") as file:
        header = {"descr": "|u1", "fortran_order": False, "shape": (40_000_000, 40_000_000)}
        np.lib.format.write_array_header_1_0(file, header)
    (tmp_path / "row.gz").write_bytes(gzip.compress(b"1," * 8_000_000 + b"1\n", 1))
    for name, cause in (("a.npy", "truncated"), ("row.gz", "is it a table")):
        tracemalloc.start()
        with pytest.raises(InputError, match=cause):
            read(tmp_path / name, memory_limit=10**9)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 50 * 10**6


def test_long_ids_in_parquet_come_in_batches_of_bounded_size(read, tmp_path, monkeypatch):
    ids = pa.array([f"{k:0220}x" for k in range(50)])
    ends = [ids.take(side) for side in np.random.default_rng(4).integers(50, size=(2, 40_000))]
    pyarrow.parquet.write_table(pa.table(ends, ["from", "to"]), tmp_path / "a.parquet")
    sizes, encode = [], Numbering.encode
    monkeypatch.setattr(Numbering, "encode", lambda *x: sizes.append(x[1].nbytes) or encode(*x))
    assert read(tmp_path / "a.parquet").n == 50
    assert max(sizes) < 3 * 10**6
