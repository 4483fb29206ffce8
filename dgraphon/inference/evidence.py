"""All that the verdict on a dimension rests on: a few kilobytes, free of any fitted constant."""

from dataclasses import dataclass

import numpy as np

from dgraphon.common import Array
from dgraphon.inference.ladders import Steps, direct_steps, left_out, smoothed_steps
from dgraphon.inference.neighborhoods import Neighborhoods
from dgraphon.inference.regions import cut_by_dimension
from dgraphon.inference.smoothing import Pool


@dataclass(frozen=True)
class Part:
    """What a set of probes shows. In a large, sparse graph that is the direct ladder alone.

    Attributes:
        nodes: The distinct nodes that the probes stand for.
        directions: How many the angles show.
        flatness: 1 if the smoothed coordinates leave nothing out, as where W has a low rank.
        sharpness: The share of its edges that a typical node has in common with its nearest, if
            there are more directions than coordinates. Near 1, W must have a jump.
    """

    ladders: list[Steps]
    nodes: int
    directions: float | None = None
    flatness: float = 0.0
    sharpness: float = 0.0

    @classmethod
    def of(cls, pool: Pool, around: Neighborhoods, probes: Array) -> "Part":
        shows, nodes = pool.shows(probes), len(pool.profile.sizes) * len(probes) // len(pool.counts)
        both = direct_steps(pool, probes), smoothed_steps(around, probes) if shows else None
        ladders = [steps for steps in both if steps]
        if not shows:
            return cls(ladders, nodes)
        flatness = 1 - left_out(around, probes)[1]
        sharpness = 0 if pool.is_complete else float(np.median(pool.levels[probes]))
        return cls(ladders, nodes, around.directions(probes), flatness, sharpness)


def gather_evidence(pool: Pool) -> list[Part]:
    """The whole graph, then its simpler and its more complex part if it can be cut."""
    around = Neighborhoods.of(pool)
    sets = [np.arange(len(pool.counts)), *cut_by_dimension(pool, around)]
    return [Part.of(pool, around, probes) for probes in sets]
