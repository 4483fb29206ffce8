"""The cuts that must see every entry of a pair first: sums, and the strongest share of pairs.

Entries are sorted by pair on disk and reduced to one weight each. The weight at which to cut is
then found by its digits, in a few passes over those weights.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from dgraphon.common import Array
from dgraphon.errors import InputError
from dgraphon.readers.ingest import Ingest, Nodes
from dgraphon.readers.runs import ROW_SHIFT, Runs, firsts, joined, regroup
from dgraphon.readers.weights import Pairs

# Fixed, so that the order in which floats are added does not follow the memory limit.
RUN_SIZE = 2**19
TASK_BYTES = 96 * RUN_SIZE
DIGIT_BITS = 16
Reduce = Callable[[Array, Array], Array]
"""From weights, and where each key's stretch of them starts, to one weight for each key."""


def by_entry(
    ingest: Ingest, n: int, batches: Iterable[Pairs], reduce: Reduce
) -> Iterator[tuple[Array, Array]]:
    """Ascending keys with their reduced weights. Both orders of a pair come in one batch.

    A key is two nodes and a last bit that says whether the source has them in the other order.
    """
    runs = Runs(ingest.work / "entries", RUN_SIZE)

    def reduced(keys: Array, weights: Array) -> tuple[Array, Array]:
        order = np.argsort(keys, kind="stable")
        keys = keys[order]
        starts = np.flatnonzero(firsts(keys))
        return keys[starts], reduce(weights[order], starts) if len(keys) else weights

    def sort_run(item: tuple[int, list[Pairs]]) -> None:
        u, v, weights = joined(item[1])
        assert weights is not None
        if _as_arcs(ingest):
            keys = u << ROW_SHIFT | v << 1
        else:
            turned = (u > v) & (ingest.directed is not False)
            keys = np.minimum(u, v) << ROW_SHIFT | np.maximum(u, v) << 1 | turned
        ingest.rule.count(repeats=np.count_nonzero(u != v))
        runs.spill(item[0], *reduced(keys, weights))

    def merge(k: int) -> tuple[Array, Array]:
        keys, weights = reduced(runs.gather(k), runs.gather(k, "weights"))
        ingest.rule.count(repeats=-np.count_nonzero(np.not_equal(*ends(keys))))
        return keys, weights

    list(ingest.map(sort_run, enumerate(regroup(batches, RUN_SIZE)), TASK_BYTES))
    bounds = runs.divide(1, n << (ROW_SHIFT - 1))
    yield from ingest.map(merge, range(len(bounds) - 1), TASK_BYTES)
    runs.remove()


def _as_arcs(ingest: Ingest) -> bool:
    return bool(ingest.options.directed) and ingest.directed is not False


def ends(keys: Array) -> tuple[Array, Array]:
    """The nodes of some keys, in the order of the source."""
    a, b, turned = keys >> ROW_SHIFT, (keys & (2**ROW_SHIFT - 1)) >> 1, (keys & 1).astype(bool)
    return np.where(turned, b, a), np.where(turned, a, b)


def cut(ingest: Ingest, nodes: Nodes, batches: Iterable[Pairs]) -> Iterator[Pairs]:
    """The edges, once each pair has the sum or the greatest of its weights."""
    rule, path = ingest.rule, ingest.work / "weighed"
    reduce: Reduce = np.add.reduceat if rule.sums else np.maximum.reduceat
    sizes, mirrored = [], True
    with path.open("wb") as file:
        for keys, weights in by_entry(ingest, nodes.n, batches, reduce):
            u, v = ends(keys)
            if (loops := u == v).any():
                yield Pairs(u[loops & (weights != 0)], v[loops & (weights != 0)])
                keys, weights = keys[~loops], weights[~loops]
            if len(keys):
                starts = np.flatnonzero(firsts(keys >> 1))
                twice = 2 * len(starts) == len(keys)
                mirrored = mirrored and twice and np.allclose(weights[::2], weights[1::2], atol=0)
                file.writelines([keys.data, reduce(weights, starts).data])
                sizes.append((len(keys), len(starts)))

    def stored() -> Iterator[tuple[Array, Array]]:
        # A source that lists every pair both ways, as a symmetric matrix does, says it twice.
        scale = 0.5 if mirrored and rule.sums else 1
        with path.open("rb") as file:
            for entries, pairs in sizes:
                yield np.fromfile(file, np.int64, entries), scale * np.fromfile(file, float, pairs)

    if rule.sums:
        once = ", and a pair that is listed both ways counts once" * (mirrored and bool(sizes))
        ingest.notes.append(f"The weights of repeated entries were added{once}.")
    least = None
    if rule.share is not None:
        least = _least_kept(ingest, nodes, lambda: (w[w != 0] for _, w in stored()))
    for keys, weights in stored():
        u, v = ends(keys)
        weights = weights[np.cumsum(firsts(keys >> 1)) - 1]

        def where(k: int, u: Array = u, v: Array = v) -> str:
            names = (nodes.ids[end[k]] if nodes.ids else end[k] for end in (u, v))
            return "the pair {} - {}".format(*names)

        keep = rule.edges(weights, where) if least is None else (weights >= least) & (weights != 0)
        yield rule.kept(u, v, keep)
    path.unlink()


def all_pairs(ingest: Ingest, nodes: Nodes) -> int:
    if nodes.n_left is not None:
        return nodes.n_left * (nodes.n - nodes.n_left)
    return nodes.n * (nodes.n - 1) // (1 if _as_arcs(ingest) else 2)


def _least_kept(ingest: Ingest, nodes: Nodes, weights: Callable[[], Iterable[Array]]) -> float:
    """Pairs of equal weight stay or go together, whichever comes nearer to the share."""
    pairs, share = all_pairs(ingest, nodes), ingest.rule.share or 0
    wanted = max(round(share * pairs), 1)
    least = kth_greatest(weights, wanted)
    above, tied, listed, next_up = 0, 0, 0, np.inf
    for part in weights():
        greater = part[part > least]
        above, tied = above + len(greater), tied + int(np.count_nonzero(part == least))
        listed, next_up = listed + len(part), min(next_up, greater.min(initial=np.inf))
    if not above and tied == listed > wanted and not ingest.rule.counts["weaker"]:
        raise InputError(
            f"--keep-strongest cannot choose among {tied:,} pairs that all have the weight "
            f"{least:g}. If a pair is listed once for each contact, add --repeats sum."
        )
    keeps_tied = tied and (not above or above + tied - wanted <= wanted - above)
    kept, least = (above + tied, least) if keeps_tied else (above, next_up)
    note = f"The {kept:,} strongest pairs were kept, {100 * kept / pairs:.3g}% of all"
    if listed < wanted:
        note += ": no others have a weight"
    else:
        note += f": those of weight {least:g} or more"
        note += " (equal weights stay together)" * (kept != wanted)
    ingest.notes.append(f"{note}.")
    return least


def kth_greatest(weights: Callable[[], Iterable[Array]], k: int, digits: int = 4) -> float:
    """The k-th greatest weight, or -inf if there are fewer. With fewer ``digits``, a lower bound.

    The bits of a float, with those of a negative one inverted, sort as the floats do.
    """
    sign, prefix = np.uint64(1 << 63), 0
    shifts = range(64 - DIGIT_BITS, -1, -DIGIT_BITS)
    for shift in itertools.islice(shifts, digits):
        counts = np.zeros(2**DIGIT_BITS, np.int64)
        for part in weights():
            bits = part.astype(float, copy=False).view(np.int64)
            keys = (bits ^ (bits >> 63 | -(2**63))).view(np.uint64) >> np.uint64(shift)
            if shift < shifts[0]:
                keys = keys[keys >> np.uint64(DIGIT_BITS) == prefix] & np.uint64(len(counts) - 1)
            counts += np.bincount(keys.view(np.int64), minlength=len(counts))
        from_top = counts[::-1].cumsum()
        if from_top[-1] < k:
            return -np.inf
        digit = len(counts) - 1 - int(from_top.searchsorted(k))
        k -= int(counts[digit + 1 :].sum())
        prefix = prefix << DIGIT_BITS | digit
    key = np.uint64(prefix << shift)
    return float((key ^ sign if key & sign else ~key).view(float))
