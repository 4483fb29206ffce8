import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dgraphon as dg
from dgraphon.stages.alignment import Alignment, piece_sizes
from dgraphon.stages.cell_links import CellCounter
from dgraphon.stages.thinning import matched_parts
from dgraphon.storage.folder import Folder


def random_graph(rng, n, p, directed):
    a = (rng.random((n, n)) < p) & ~np.eye(n, dtype=bool)
    a = a if directed else np.triu(a) | np.triu(a).T
    return a.astype(int), dg.open_graph(a, directed=directed).store


@settings(max_examples=12)
@given(st.integers(0, 99), st.sampled_from([0.02, 0.5]), st.booleans(), st.integers(100, 5000))
def test_aligned_rows_and_their_counts_are_those_of_the_dense_matrices(seed, p, directed, block):
    rng = np.random.default_rng(seed)
    dense, stores = zip(*(random_graph(rng, n, p, directed) for n in (40, 55)), strict=True)
    kept, cells = (np.sort(rng.permutation(40)[:30]), rng.permutation(55)[:30]), np.arange(30) % 4
    dense = np.array([a[np.ix_(at, at)] for a, at in zip(dense, kept, strict=True)])
    rows = np.dstack([dense, dense.transpose(0, 2, 1)]) if directed else dense
    members = np.kron(np.eye(1 + directed), np.eye(4)[cells])
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch("dgraphon.stages.alignment.BLOCK_LINKS", block),
    ):
        both = Alignment(stores, kept, Path(folder))
        assert np.array_equal(np.hstack([[a.toarray(), b.toarray()] for _, a, b in both]), rows)
        assert both.common == (rows[0] * rows[1]).sum()
        assert np.array_equal(
            CellCounter(both, cells).blocks(), np.eye(4)[cells].T @ rows @ members
        )
        moved, common = rng.integers(4, size=(2, 30)), rows[0] * rows[1]
        found = list(CellCounter(both, cells).links_by_run(moved))
        for run, name in enumerate(["old", "new"]):
            own = (rows[run] - common) @ np.kron(np.eye(1 + directed), np.eye(4)[moved[run]])
            counts = np.zeros_like(own)
            for cut, links in zip(both.cuts, found, strict=True):
                counts[cut.start + links.node, links.cell] = getattr(links, name)
            assert np.array_equal(counts, own + common @ members)


def test_pieces_are_joined_across_blocks(monkeypatch):
    monkeypatch.setattr("dgraphon.stages.alignment.BLOCK_LINKS", 200)
    path = dg.open_graph(np.eye(30, k=1) + np.eye(30, k=-1)).store
    assert piece_sizes(path, np.delete(np.arange(30), 10)).tolist() == [10, 19]


@pytest.mark.parametrize("directed", [False, True])
def test_matched_parts_are_whole_graphs_of_one_size_and_density(tmp_path, directed):
    rng = np.random.default_rng(0)
    dense, stores = zip(
        *(random_graph(rng, n, p, directed) for n, p in ((200, 0.1), (300, 0.4))), strict=True
    )
    for k, part in enumerate(matched_parts(stores, rng)):
        graph = part.write(Folder(tmp_path / str(k)))
        rows = np.unpackbits(graph.bits(np.arange(180)).view(np.uint8), 1, bitorder="little")
        out, into = rows[:, :180], rows[:, graph.n_columns - 180 : graph.n_columns]
        assert np.array_equal(out, into.T) and np.all(out <= dense[k][part.nodes][:, part.nodes])
        assert graph.n_nodes == 180 and 2 * graph.n_edges == pytest.approx(part.links, rel=0.08)
