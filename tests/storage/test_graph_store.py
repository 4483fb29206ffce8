import json

import numpy as np
import pytest
import scipy.sparse
import zarr

from dgraphon.errors import DamagedError, InputError
from dgraphon.storage import graph_writer
from dgraphon.storage.folder import Folder
from dgraphon.storage.graph import TILE, GraphStore
from dgraphon.storage.graph_writer import seal, write_rows, write_tiles
from dgraphon.storage.group import digest, write_group
from dgraphon.storage.remote import redact


def random_graph(n, p, seed=0):
    upper = np.triu(np.random.default_rng(seed).random((n, n)) < p, 1)
    return upper | upper.T


def test_text_may_span_several_chunks(tmp_path, monkeypatch):
    monkeypatch.setattr("dgraphon.storage.group._CHUNK_ITEMS", 4)
    ids = np.array([f"nœud {k}" for k in range(10)], object)
    group = write_group(Folder(tmp_path), "graph", {}, {"ids": (("node",), ids, {})})
    assert group["ids"].tolist() == zarr.open_array(tmp_path / "ids")[:].tolist() == list(ids)


def from_tiles(path, a):
    def tile(i, j):
        return a[i * TILE : (i + 1) * TILE, j * TILE : (j + 1) * TILE]

    return seal(Folder(path), write_tiles(Folder(path), len(a), tile), None, {})


def from_rows(path, a, entries):
    parts = [scipy.sparse.csr_array(a[k : k + 700]) for k in range(0, len(a), 700)]
    blocks = [(part.indptr, part.indices) for part in parts]
    return seal(Folder(path), write_rows(Folder(path), len(a), blocks, entries), None, {})


@pytest.mark.parametrize(("n", "p"), [(3, 0), (64, 0.5), (130, 0.02), (TILE + 70, 0.01)])
def test_every_layout_gives_the_same_rows_and_fingerprint(tmp_path, monkeypatch, n, p):
    monkeypatch.setattr(graph_writer, "LIST_CHUNK", 1500)
    a = random_graph(n, p)
    stores = [
        from_tiles(tmp_path / "tiles", a),
        from_rows(tmp_path / "bits", a, n * n),
        from_rows(tmp_path / "lists", a, 0),
    ]
    assert [store.layout for store in stores] == ["bits", "bits", "lists"]
    assert len({store.fingerprint for store in stores}) == 1
    for store in stores:
        for nodes in (np.arange(n), np.arange(1, n, 7)):
            bits = np.unpackbits(store.bits(nodes).view(np.uint8), axis=1, bitorder="little")
            assert np.array_equal(bits[:, :n], a[nodes])
            assert np.array_equal(store.lists(nodes)[1], np.nonzero(a[nodes])[1])
        assert store.n_edges == a.sum() // 2


def test_zarr_itself_reads_the_store(tmp_path):
    a = random_graph(TILE + 5, 0.1)
    from_tiles(tmp_path, a)
    group = zarr.open_group(tmp_path, mode="r")
    bits = np.unpackbits(group["bits"][:].view(np.uint8), axis=1, bitorder="little")
    assert np.array_equal(bits[:, : len(a)], a)
    assert np.array_equal(group["degrees"][:], a.sum(1))


def test_a_chunk_of_another_graph_is_noticed(tmp_path):
    store = from_tiles(tmp_path / "a", random_graph(50, 0.3, 1))
    from_tiles(tmp_path / "b", random_graph(50, 0.3, 2))
    (tmp_path / "b/bits/c.0.0").replace(tmp_path / "a/bits/c.0.0")
    with pytest.raises(DamagedError, match="fingerprint"):
        store.bits(np.arange(50))


def test_an_altered_record_is_noticed_and_a_newer_format_refused(tmp_path):
    from_tiles(tmp_path, random_graph(10, 0.5))
    metadata = json.loads((tmp_path / "zarr.json").read_text())
    metadata["attributes"]["dgraphon"]["format"] = 3
    (tmp_path / "zarr.json").write_text(json.dumps(metadata))
    with pytest.raises(DamagedError, match=r"zarr\.json"):
        GraphStore.open(Folder(tmp_path))
    metadata["attributes"]["sha256"] = digest(metadata["attributes"]["dgraphon"])
    (tmp_path / "zarr.json").write_text(json.dumps(metadata))
    with pytest.raises(InputError, match="Upgrade"):
        GraphStore.open(Folder(tmp_path))


def test_urls_lose_their_secrets():
    assert redact("at https://me:pw@host/g.csv?sig=abc now") == "at https://host/g.csv now"
