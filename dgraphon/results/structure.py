"""What a graph holds beyond degree, as a result keeps it."""

from typing import NamedTuple

from dgraphon.common import Array
from dgraphon.inference.latent import Latent


class Structure(NamedTuple):
    """Per-node arrays cover the whole analysed side, sampled or not."""

    latent: Latent
    n_groups: int
    more_groups: bool  # there are too many to count, and `n_groups` is a lower bound
    by_regions: bool  # the groups are regions of the map
    groups: Array
    embedding: Array
    cells: Array  # each node's nearest landmark, from which other numbers of groups are formed
    landmarks: Array
