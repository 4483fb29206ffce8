"""The nights of `changes_cases`, analysed once and paired."""

import itertools
import zlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

import dgraphon as dg
from benchmarks.changes_cases import FAMILIES, of_graph
from dgraphon.inference.changes.measure import Growth

QUIET = "no change"


class Trial(NamedTuple):
    label: str
    family: str
    change: str
    old: dg.Result
    new: dg.Result
    who: np.ndarray | None = None
    fresh: bool = False
    worlds: tuple | None = None  # before and after a move between groups

    def oracle(self):
        """The movers that can be found at a precision of 0.9, if the worlds are known. Or nothing.

        The oracle knows the block model, and every other node's group in both runs. It ranks the
        nodes by their odds of having moved, and is told where to stop.
        """
        if self.worlds is None:
            return []
        runs, k = (self.old, self.new), self.worlds[0].places.max() + 1
        ids = [np.asarray(run.node_ids).astype(int) for run in runs]
        kept, *places = np.intersect1d(*ids, return_indices=True)
        chances = []
        for run, world, names, at in zip(runs, self.worlds, ids, places, strict=True):
            shares = np.bincount(world.places, world.weights) / world.weights.sum()
            logs = np.log(world.inside * np.eye(k) + (1 - world.inside) * shares)
            fits = (run.graph.to_scipy() @ np.eye(k)[world.places[names]])[at] @ logs.T
            chances.append(np.exp(fits - fits.max(axis=1, keepdims=True)))
        stayed = np.sum(chances[0] * chances[1], axis=1) / np.prod(np.sum(chances, axis=2), axis=0)
        right = np.cumsum(np.isin(kept, self.who)[np.argsort(stayed)])
        return [right[right >= 0.9 * np.arange(1, len(right) + 1)].max(initial=0)]


def status_of(change, statuses):
    """A change counts as found only by a measure that it bears on. Any alarm can be false."""
    names = ["groups"]
    if change == QUIET:
        return "changed" if "changed" in statuses.values() else statuses["groups"]
    if "edges lost" in change or "doubled" in change:
        names = ["degrees"]
    elif "moved" in change or "swapped" in change:
        names = ["nodes"]
    elif "region" in change:
        names = ["groups", "size", "degrees"]
    said = [statuses[name] for name in names]
    return next((one for one in ("changed", "cannot tell") if one in said), "no change")


def hits(nodes, who):
    """How many kept nodes were rightly named, were named, and had changed."""
    kept = np.asarray(nodes["status"]) == "kept"
    ids = np.asarray(nodes["id"])[kept]
    real = np.isin(
        np.char.lstrip(ids.astype(str), "n").astype(int) if ids.dtype == object else ids, who
    )
    said = np.asarray(nodes["changed"])[kept]
    return int(np.sum(real & said)), int(said.sum()), int(real.sum())


def _number(text):
    return zlib.crc32(text.encode())


def trials(family, n, seed, folder, only=None, sample=None):
    """`family` may be a graph's file. An even seed draws afresh, and an odd one keeps its edges.

    The runs are kept in `folder`, and reused. `only` names the nights to use.
    """
    rng = np.random.default_rng([seed, n, _number(family)])
    if family in FAMILIES:
        nights = FAMILIES[family](rng, n, fresh=seed % 2 == 0)
    else:
        graph, family = dg.open_graph(family, progress=False).to_scipy(), Path(family).name
        linked = graph.sum(axis=1) > 0  # a table of edges cannot hold the others
        nights = of_graph(graph[linked][:, linked], rng)
    draws = nights.quiet | {name: change[1] for name, change in nights.changes.items()}

    @cache
    def run(name):
        place = Path(folder) / f"{family}-{n}-{seed}" / name.replace(":", "")
        if (place / "result").exists():
            return dg.load_result(place)
        rng = np.random.default_rng([seed, n, _number(family), _number(name)])
        options = {"sample": sample, "seed": int(rng.integers(100)), **nights.options}
        return dg.analyze(draws[name](rng), output=place, progress=False, **options)

    label = f"{family}, seed {seed}"
    for old, new in itertools.combinations(nights.quiet, 2):
        alike = old.startswith("part") == new.startswith("part")
        if alike and (not only or {old, new} <= set(only)):
            # A table of edges lacks the isolated nodes, which can make it more than 10% smaller.
            if abs(np.log(run(old).n_nodes / run(new).n_nodes)) > Growth(0.1).step:
                continue
            yield Trial(f"{label}, {old} to {new}", family, QUIET, run(old), run(new))
    for name, (old, _, who) in nights.changes.items():
        if not only or name in only:
            fresh = "fresh" in name if "whole" in nights.quiet else seed % 2 == 0
            worlds = nights.worlds if name == "5% moved" else None
            yield Trial(f"{label}, {name}", family, name, run(old), run(name), who, fresh, worlds)
