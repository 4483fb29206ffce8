"""The table of names, against Python's own sets and sorting."""

import numpy as np
import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from dgraphon.common import serial
from dgraphon.kernels.interning import Texts, intern
from dgraphon.readers.ingest import Ingest
from dgraphon.readers.names import Numbering
from dgraphon.readers.options import ReadOptions
from dgraphon.readers.weights import Pairs

NAMES = st.one_of(st.text("01", min_size=1, max_size=11), st.text("a\0é", min_size=1, max_size=18))
BATCHES = st.lists(st.lists(st.tuples(NAMES, NAMES), min_size=1), min_size=1, max_size=5)


@given(BATCHES, st.booleans())
@settings(max_examples=60, deadline=None, derandomize=True)
def test_pairs_come_back_under_their_names(tmp_path_factory, batches, sided):
    numbering = Numbering(Ingest(None, ReadOptions(), tmp_path_factory.mktemp("names"), serial))
    for batch in batches:
        ends = (pa.array(["x", *side])[1:] for side in zip(*batch, strict=True))
        numbering.add(Pairs(*(numbering.encode(ids, side) for side, ids in enumerate(ends))))
    names = numbering.close()
    ids = np.array(names.ids.to_pylist(), object)
    assert sorted(ids) == sorted({name for batch in batches for pair in batch for name in pair})
    ids = np.append(ids[names.left], ids[names.right]) if sided else ids
    found = [list(zip(ids[u], ids[v], strict=True)) for u, v, _ in numbering.pairs(names, sided)]
    assert found == batches


def test_long_names_with_one_key_stay_apart():
    given = Texts(np.frombuffer(b"aaaaaaaabbbbbbbbaaaaaaaa", np.uint8), np.arange(0, 25, 8))
    given.offsets.flags.writeable = False
    known, codes = Texts(np.zeros(24, np.uint8), np.zeros(4, np.int64)), np.empty(3, np.int32)
    keys, slots = np.full(3, 2**63 + 8, np.uint64), np.zeros((8, 2), np.uint64)
    assert intern(given, keys, slots, known, 0, codes) == 2
    assert codes.tolist() == [0, 1, 0]
