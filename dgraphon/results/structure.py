"""What a graph holds beyond degree, as a result keeps it."""

import dataclasses
from collections.abc import Mapping
from typing import Any, NamedTuple

from dgraphon.common import Array
from dgraphon.inference.latent import Latent
from dgraphon.results.arrays import ARRAYS
from dgraphon.results.records import rebuild


class Structure(NamedTuple):
    """Per-node arrays cover the whole analysed side, sampled or not. results/arrays.py has them."""

    latent: Latent
    n_groups: int
    more_groups: bool  # there are too many to count, and `n_groups` is a lower bound
    by_regions: bool  # the groups are regions of the map
    groups: Array
    embedding: Array
    nearest_landmarks: Array
    landmarks: Array
    strengths: Array

    def stored(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """Fields of a result's record, and its arrays."""
        fields: dict[str, Any] = self._asdict() | {"latent": dataclasses.asdict(self.latent)}
        arrays = {name: fields.pop(name) for name in self._fields if name in ARRAYS}
        return fields, arrays

    @classmethod
    def find(cls, record: Mapping[str, Any], arrays: Mapping[str, Array]) -> "Structure | None":
        """None for a run of format 1."""
        if "latent" not in record:
            return None
        fields = {**record, **arrays, "latent": rebuild(Latent, record["latent"])}
        return cls._make(fields[name] for name in cls._fields)
