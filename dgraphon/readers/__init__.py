"""From a file, URL, array, data frame or graph object to a graph store."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any

from dgraphon.common import Mapper, serial
from dgraphon.readers.ingest import Ingest
from dgraphon.readers.options import ReadOptions
from dgraphon.readers.sources import read_source
from dgraphon.storage.folder import Folder
from dgraphon.storage.graph import GraphStore

__all__ = ["ReadOptions", "read_graph"]


def read_graph(
    source: Any, folder: Folder, options: ReadOptions, work: Path, run: Mapper = serial
) -> GraphStore:
    """Write ``source`` to the empty ``folder``, spilling under the local folder ``work``.

    ``run`` may use threads of this process. The store's ``info`` holds the format, the counts of
    loops, repeats and directions, what was ``dropped``, and notes on what was decided.
    """
    work.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=work) as spill:
        return read_source(Ingest(folder, options, Path(spill), run), source)
