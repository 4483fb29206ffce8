"""The packing test of §5: is the graph's ε-packing number above K?"""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np

from dgraphon.api.analysis import analyze
from dgraphon.api.options import positive
from dgraphon.api.result import Result, load_result
from dgraphon.common import Array
from dgraphon.errors import InputError, whole
from dgraphon.inference.packing import BOUNDS, Separation, large_packing
from dgraphon.stages.products import batches, gram_block
from dgraphon.storage.folder import Folder
from dgraphon.storage.run import is_run

# Nodes among which a packing is searched at once, and pairs of nodes bounded at once.
_POOL = 1536
_BLOCK_PAIRS = 1 << 22
_WHERE_TO_RUN = {
    "client",
    "memory_limit",
    "progress",
    "scratch",
    "storage_options",
    "wait_for_workers",
}


@dataclass(frozen=True)
class PackingTest:
    """With probability 1 − `level`, all certified packing numbers are true lower bounds at once.

    `witnesses` has one pair of node ids for each certified point: of each pair, one node is more
    than `radius` from the certified node of every other pair. `packing_numbers` follows `radii`.
    """

    k: int
    radius: float
    bound: str
    level: float
    reject: bool
    packing_number: int
    witnesses: Array
    radii: Array
    packing_numbers: Array
    sample: int | None


def packing_test(
    source: Any,
    k: int = 1,
    radius: float = 0.1,
    alpha: float = 0.05,
    rho: float | None = None,
    bound: str = "binomial",
    **options: Any,
) -> PackingTest:
    """Test whether more than `k` points of the latent space are pairwise over `radius` apart.

    `source` is a result, a run, or a graph, which is then analysed with `options`. `rho` is the
    analysis's unless given. The `paper` bound has level 2/n, whatever `alpha` is.

    >>> import dgraphon as dg
    >>> dg.packing_test(dg.sample_graph("blocks", 3000, blocks=2), k=1, radius=0.05).reject
    True
    """
    k, radius, alpha = whole("k", k, 1), positive("radius", radius), positive("alpha", alpha, 1)
    if bound not in BOUNDS:
        raise InputError(f"bound must be one of {', '.join(BOUNDS)}, not {bound!r}.")
    rho = None if rho is None else positive("rho", rho, 1)
    storage = options.get("storage_options")
    if isinstance(source, str | os.PathLike) and is_run(Folder(source, storage)):
        source = load_result(source, storage)
    result = source if isinstance(source, Result) else analyze(source, rho=rho or 1.0, **options)
    for name in sorted(options.keys() - _WHERE_TO_RUN) if result is source else ():
        if options[name] not in (None, result.options.get(name)):
            raise InputError(f"A run is tested as it was analysed, so {name} cannot apply to it.")
    search, scale = _Search(result, bound, alpha), rho or result.options["rho"]
    pool = search.first_pool()
    separations = search.separations(pool, pool)
    # A packing at one radius is a packing at every smaller one.
    best, sizes = pool[:1], {}
    for at in sorted({radius, *result.radii.tolist()}, reverse=True):
        apart = separations > (scale * at) ** 2
        best = max(best, pool[large_packing(apart)], key=len)
        if at == radius:
            best = chosen = search.extend(best, (scale * at) ** 2)
        sizes[at] = len(best)
    pairs = np.stack([result.nodes[chosen], result.neighbors[chosen]], axis=1)
    return PackingTest(
        k=k,
        radius=radius,
        bound=bound,
        level=alpha if bound == "binomial" else 2 / result.n_nodes,
        reject=len(chosen) > k,
        packing_number=len(chosen),
        witnesses=result.node_ids[pairs],
        sample=len(result.nodes) if result.is_sample else None,
        radii=result.radii,
        packing_numbers=np.array([sizes[at] for at in result.radii.tolist()]),
    )


class _Search:
    """Works on positions among the result's nodes, and on norms without the hub guard."""

    def __init__(self, result: Result, bound: str, alpha: float) -> None:
        self._result, self._graph, self._norms = result, result.graph, result.common_neighbors
        largest = int(self._graph.degrees[result.nodes].max())
        self._bound = Separation(bound, result.n_nodes, len(result.nodes), largest, alpha)

    def first_pool(self) -> Array:
        """The largest norms, which bound best; the coarsest covers' centres; and random nodes."""
        result = self._result
        centers = np.concatenate([result.centers(radius)[:_POOL] for radius in result.grid[::-1]])
        ordered = (
            np.argsort(-self._norms, kind="stable")[: _POOL // 4],
            np.searchsorted(result.nodes, _distinct(centers)[: _POOL // 4]),
            np.random.default_rng(0).permutation(len(self._norms))[:_POOL],
        )
        return _distinct(np.concatenate(ordered))[:_POOL]

    def separations(self, rows: Array, columns: Array) -> Array:
        ends = (np.r_[self._result.nodes[x], self._result.neighbors[x]] for x in (rows, columns))
        largest = gram_block(self._graph, *ends).reshape(2, len(rows), 2, len(columns))
        return self._bound(self._norms[rows], self._norms[columns], largest.max(axis=(0, 2)))

    def extend(self, chosen: Array, threshold: float) -> Array:
        """Add nodes from the whole graph until none is left that is far from all the chosen."""
        free, new = np.arange(len(self._norms)), chosen
        while True:
            parts = batches(len(free), max(_POOL, _BLOCK_PAIRS // len(new)))
            far = [self.separations(free[part], new).min(axis=1) > threshold for part in parts]
            free = free[np.concatenate(far)]
            if not len(free):
                return chosen
            pool = np.random.default_rng(0).permutation(free)[:_POOL]
            new = pool[large_packing(self.separations(pool, pool) > threshold)]
            chosen = np.concatenate([chosen, new])


def _distinct(values: Array) -> Array:
    """Without repeats, in order of first appearance."""
    return np.asarray(values[np.sort(np.unique(values, return_index=True)[1])])
