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
    def matrix(self):
        matrix = np.zeros((self.n, self.n), bool)
        matrix[self.rows, self.columns] = True
        return matrix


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
