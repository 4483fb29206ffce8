"""What the page's script needs to draw the nodes and to search them."""

import base64
from typing import Any

import numpy as np

from dgraphon.common import Array
from dgraphon.display.report.groups import Division
from dgraphon.display.report.metadata import Metadata
from dgraphon.display.text import shortened

# A page holds so many nodes, and draws fewer at a time. Each costs it about 10 bytes.
MOST_NODES = 1_000_000
MOST_EDGES = 10_000  # more would only be a grey cloud
_MOST_COLOURINGS = 12
_LONGEST_ID = 200
_STEPS = 2**16 - 1


def node_map(
    places: Array,
    divisions: list[Division],
    ids: Array,
    edges: Array | None,
    metadata: Metadata | None,
) -> dict[str, Any]:
    """`places` and `ids` are those of the analysed side, and `edges` pairs of its positions."""
    kept: slice | Array = slice(None)
    if len(ids) > MOST_NODES:
        kept = np.sort(np.random.default_rng(0).choice(len(ids), MOST_NODES, replace=False))
        edges = None
    places = places[kept, :2].astype(np.float64)
    places -= places.min(axis=0)
    places = np.rint(places * (_STEPS / (places.max() or 1)))
    colourings = [(d.noun, d.labels, d.names, False) for d in divisions]
    colourings += [c[:4] for c in metadata.columns[:_MOST_COLOURINGS]] if metadata else []
    names = np.array(metadata.names, object) if metadata and metadata.names else None
    return {
        "total": len(ids),
        "divisions": len(divisions),
        "ids": _texts(ids[kept]),
        "names": None if names is None else _texts(names[kept]),
        "x": _packed(places[:, 0], "<u2"),
        "y": _packed(places[:, 1], "<u2"),
        "edges": _packed(np.empty(0) if edges is None else edges, "<u4"),
        "colourings": [
            {
                "name": shortened(name),
                "codes": _packed(codes[kept], "<i2"),
                "classes": [shortened(label) for label in classes],
                "ordered": ordered,
            }
            for name, codes, classes, ordered in colourings
        ],
    }


def _texts(values: Array) -> str:
    """One line each. Numbers travel as text too, since a script would round the long ones."""
    texts = [str(value) for value in values.tolist()]
    plain = "".join(texts).isprintable() and max(map(len, texts)) <= _LONGEST_ID
    return "\n".join(texts if plain else (shortened(text, _LONGEST_ID) for text in texts))


def _packed(values: Array, dtype: str) -> str:
    return base64.b64encode(values.astype(dtype).tobytes()).decode()
