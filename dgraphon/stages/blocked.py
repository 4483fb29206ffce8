"""Lists in scratch, in blocks that a task can stream, hold, or gather in another order."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dgraphon.common import Array
from dgraphon.execution.runner import Task
from dgraphon.kernels.paths import Lists, copy_lists
from dgraphon.stages import records
from dgraphon.storage.graph import offsets


@dataclass(frozen=True)
class BlockedLists:
    """Each task of the stage saves one run of the blocks."""

    stage: str
    bounds: tuple[int, ...]  # where each block starts, and where the last one ends
    tasks: int

    @property
    def size(self) -> int:
        return self.bounds[-1]

    @property
    def cuts(self) -> list[slice]:
        return [slice(*pair) for pair in itertools.pairwise(self.bounds)]

    def owner(self, block: int) -> int:
        return ((block + 1) * self.tasks - 1) // (len(self.bounds) - 1)

    def own_blocks(self, task: Task) -> list[tuple[int, slice]]:
        """The run of a task, of this stage or of any with as many: each block with its lists."""
        return [(k, cut) for k, cut in enumerate(self.cuts) if self.owner(k) == task.index]

    def own_lists(self, task: Task) -> slice:
        blocks = self.own_blocks(task)
        return slice(blocks[0][1].start, blocks[-1][1].stop)

    def split(self, task: Task, own: Lists) -> Iterator[tuple[int, Lists]]:
        """A task's own lists, as its blocks."""
        first = self.own_lists(task).start
        for k, cut in self.own_blocks(task):
            starts = own.starts[cut.start - first : cut.stop - first + 1]
            yield k, Lists(starts - starts[0], own.items[starts[0] : starts[-1]])

    def blocks(self, task: Task, wanted: Array | None = None) -> Iterator[tuple[slice, Lists]]:
        """All blocks in turn, or those that have some wanted list."""
        for k, cut in enumerate(self.cuts):
            if wanted is None or wanted[cut].any():
                yield cut, records.load(task, self.stage, self.owner(k), k, Lists)

    def hold(self, task: Task, sizes: Array, wanted: Array | None = None) -> Lists:
        """All the lists, whose sizes are known, with those that are not wanted left empty."""
        kept = sizes if wanted is None else sizes * wanted
        out = _room_for(kept)
        for cut, block in self.blocks(task, kept):
            if wanted is None:
                out.items[out.starts[cut.start] : out.starts[cut.stop]] = block.items
            else:
                copy_lists(block, np.arange(cut.start, cut.stop, dtype=np.uint32), 0, out)
        return out

    def gather(self, task: Task, places: Array, sizes: Array, run: slice) -> Lists:
        """A run of the lists in a new order, in which list k stands at places[k] with `sizes`."""
        out = _room_for(sizes[run])
        for cut, block in self.blocks(task, (places >= run.start) & (places < run.stop)):
            copy_lists(block, places[cut], run.start, out)
        return out


def _room_for(sizes: Array) -> Lists:
    starts = offsets(sizes)
    return Lists(starts, np.empty(starts[-1], np.uint32))
