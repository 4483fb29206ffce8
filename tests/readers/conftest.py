import itertools

import numpy as np
import pytest

from dgraphon.common import serial
from dgraphon.readers import ReadOptions, read_graph
from dgraphon.storage.folder import Folder


class Read:
    """What a source was read as, in plain Python values."""

    def __init__(self, store):
        self.store, self.info, self.n = store, store.info, store.n_nodes
        self.ids = store.node_ids.tolist()
        starts, self.columns = store.lists(np.arange(self.n))
        self.rows = np.repeat(np.arange(self.n), np.diff(starts))

    @property
    def edges(self):
        pairs = zip(self.rows, self.columns, strict=True)
        return {frozenset((self.ids[u], self.ids[v])) for u, v in pairs}

    @property
    def pairs(self):
        """The edges among ids of one character, each as "ab"."""
        return {"".join(sorted(edge)) for edge in self.edges}

    @property
    def matrix(self):
        matrix = np.zeros((self.n, self.store.n_columns), bool)
        matrix[self.rows, self.columns] = True
        return matrix

    @property
    def arcs(self):
        """The matrix of the source, once the stored rows are seen to be of their kind."""
        matrix, left = self.matrix, self.store.n_left
        assert np.array_equal(matrix[:, -self.n :], matrix[:, : self.n].T)
        if left is None:
            return matrix[:, : self.n]
        assert not matrix[:left, :left].any()
        assert not matrix[left:, left:].any()
        return matrix[:left, left:]


@pytest.fixture
def read(tmp_path):
    count = itertools.count()

    def read(source, run=serial, **options):
        folder = Folder(tmp_path / f"store-{next(count)}")
        return Read(read_graph(source, folder, ReadOptions(**options), tmp_path / "work", run))

    return read


@pytest.fixture
def read_text(read, tmp_path):
    def read_text(content, name="graph.txt", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read(tmp_path / name, **options)

    return read_text
