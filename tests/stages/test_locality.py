"""The local order, and the sparse stages on lists of many blocks."""

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import dgraphon as dg
from dgraphon.kernels.paths import Lists
from dgraphon.stages.blocked import BlockedLists
from dgraphon.stages.locality import inverse, local_order
from tests.naive import KINDS, Oracle, random_graph
from tests.stages.test_exactness import assert_exact, cut


def order_of(a):
    rows = sp.csr_array(a)
    lists = Lists(rows.indptr.astype(np.int64), rows.indices.astype(np.uint32))
    return local_order([(slice(a.shape[0]), lists)], a.shape[0], rows.sum(axis=0))


@settings(max_examples=30)
@given(st.sampled_from(KINDS), st.integers(3, 150), st.integers(1, 150))
def test_every_row_and_column_has_one_place(kind, n, columns):
    a = random_graph(kind, n, columns)[:, :columns]
    for order, size in zip(order_of(a), a.shape, strict=True):
        assert sorted(order) == list(range(size))


def test_neighbours_end_up_near_one_another():
    a = dg.sample_graph("sparse-geometric", 20_000).to_scipy()
    places = inverse(order_of(a).rows).astype(int)
    i, j = a.nonzero()
    assert np.median(abs(i - j)) > 5000 and np.median(abs(places[i] - places[j])) < 100


@pytest.mark.parametrize("kind", ["geometric", "power-law"])
def test_batches_that_skip_blocks_are_exact(kind, monkeypatch):
    monkeypatch.setattr("dgraphon.stages.sparse.lists._BLOCK_ITEMS", 150)
    blocks, skipped = BlockedLists.blocks, []

    def watched(self, *args):
        found = list(blocks(self, *args))
        skipped.append(len(self.cuts) - len(found))
        return iter(found)

    monkeypatch.setattr(BlockedLists, "blocks", watched)
    a = random_graph(kind, 80, 1)
    with cut(True, parts=2, held=0.9):
        assert_exact(dg.analyze(a), Oracle(a))
    assert any(skipped)
