"""A graph's matrices in standard forms: SciPy's, and Dask's, which compute block by block."""

from functools import partial
from typing import Any

import numpy as np

from dgraphon.common import Array
from dgraphon.execution.connect import check_lazy
from dgraphon.kernels.distance import to_radius
from dgraphon.results.findings import Findings
from dgraphon.stages.products import batch_size, batches, distance_block, gram_block
from dgraphon.storage.graph import TILE, GraphStore

# Of the 0/1 matrix. A smaller type would overflow silently in a product.
_ENTRY = np.dtype(np.int32)
_BAND_BYTES = 64 << 20


def sparse_rows(graph: GraphStore, nodes: range) -> Any:
    """The stored rows, over all of the store's columns."""
    from scipy.sparse import csr_array

    starts, columns = graph.lists(np.arange(nodes.start, nodes.stop))
    # SciPy widens the columns to the type of the starts.
    starts = starts.astype(np.int32) if len(columns) < 2**31 else starts
    entries = np.ones(len(columns), _ENTRY), columns.view(np.int32), starts
    return csr_array(entries, shape=(len(nodes), graph.n_columns))


def _extent(graph: GraphStore) -> tuple[range, range]:
    """The part of the stored matrix that a user gave: A, or left nodes against right ones."""
    return graph.side("left"), graph.side("right")


def sparse_adjacency(graph: GraphStore) -> Any:
    rows, columns = _extent(graph)
    return sparse_rows(graph, rows)[:, columns.start : columns.stop]


def lazy_adjacency(graph: GraphStore) -> Any:
    import dask.array as da

    rows, columns = _extent(graph)
    # A power of two, so that no band straddles two of the store's.
    band = min(TILE, 1 << (_BAND_BYTES // (_ENTRY.itemsize * len(columns)) or 1).bit_length() - 1)
    return da.blockwise(
        *(partial(_dense_rows, graph), "ij", da.arange(len(rows), chunks=band), "i"),
        new_axes={"j": len(columns)},
        meta=np.empty((0, 0), _ENTRY),
        token="adjacency",
    )


def _dense_rows(graph: GraphStore, nodes: Array) -> Array:
    entries = np.unpackbits(graph.bits(nodes).view(np.uint8), axis=1, bitorder="little")
    columns = _extent(graph)[1]
    return entries[:, columns.start : columns.stop].astype(_ENTRY)


def lazy_gram(findings: Findings, graph: GraphStore) -> Any:
    return _pairwise("gram", partial(gram_block, graph), findings.nodes, graph, np.int32)


def lazy_distances(findings: Findings, graph: GraphStore) -> Any:
    block = partial(_distances, graph, findings.width, findings.options["rho"])
    return _pairwise("distances", block, _with_norms(findings), graph, np.float64)


def distances(findings: Findings, graph: GraphStore, rows: Array, columns: Array) -> Array:
    """For positions among the nodes. It takes little more memory than the answer does."""
    nodes, out = _with_norms(findings), np.empty((len(rows), len(columns)))
    block = partial(_distances, graph, findings.width, findings.options["rho"])
    for down in batches(len(rows), TILE):
        for across in batches(len(columns), TILE):
            out[down, across] = block(nodes[rows[down]], nodes[columns[across]])
    return out


def _with_norms(findings: Findings) -> Array:
    nodes = np.empty(len(findings.nodes), [("node", np.int64), ("norm", np.int64)])
    nodes["node"], nodes["norm"] = findings.nodes, findings.norms
    return nodes


def _distances(graph: GraphStore, n: int, rho: float, rows: Array, columns: Array) -> Array:
    block = distance_block(graph, rows["node"], columns["node"], rows["norm"], columns["norm"])
    return to_radius(block, n, rho)


def _pairwise(name: str, block: Any, nodes: Array, graph: GraphStore, dtype: type) -> Any:
    import dask.array as da

    check_lazy(graph.folder)
    pieces = da.from_array(nodes, chunks=batch_size(graph))
    meta: Array = np.empty((0, 0), dtype)
    axes = "ij", pieces, "i", pieces, "j"
    return da.blockwise(block, *axes, meta=meta, token=name, align_arrays=False)
