"""The nights of `changes_cases`, analysed once and paired."""

import itertools
import zlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

import dgraphon as dg
from benchmarks.changes_cases import FAMILIES, of_graph

QUIET = "no change"


class Trial(NamedTuple):
    label: str
    family: str
    change: str
    old: dg.Result
    new: dg.Result
    who: np.ndarray | None = None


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
        nights = of_graph(graph, rng)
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
            yield Trial(f"{label}, {old} to {new}", family, QUIET, run(old), run(new))
    for name, (old, _, who) in nights.changes.items():
        if not only or name in only:
            yield Trial(f"{label}, {name}", family, name, run(old), run(name), who)
