"""Parquet files and datasets."""

from __future__ import annotations

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.parquet

from dgraphon.errors import InputError
from dgraphon.readers.files import File
from dgraphon.readers.formats.frames import BATCH_ROWS, holds_matrix, read_frame, read_table
from dgraphon.readers.guess.columns import WIDEST_LIST, choose_columns
from dgraphon.readers.guess.words import usual_pairs
from dgraphon.readers.ingest import Ingest
from dgraphon.readers.preview import PREVIEW_ROWS, Preview, as_cells
from dgraphon.storage.graph import GraphStore

BATCH_BYTES = 2**22
PREVIEW_CELLS = 100_000


def _batches(
    ingest: Ingest, files: list[File], names: list[str] | None, size: int
) -> Iterator[pa.RecordBatch]:
    """Rows of the columns ``names``, including those that a Hive layout keeps in folder names."""
    for file in files:
        try:
            with file.seekable(ingest.work) as stream:
                part = pyarrow.parquet.ParquetFile(
                    stream, buffer_size=2**20, page_checksum_verification=True
                )
                held = part.schema_arrow.names
                keys = {k: v for k, v in file.partitions.items() if k not in held}
                if missing := set(names or ()) - {*held, *keys}:
                    raise InputError(f"The part {file.name} has no column {min(missing)!r}.")
                wanted = names and ([name for name in names if name in held] or held[:1])
                rows = size if names else min(size, max(PREVIEW_CELLS // len(held), 20))
                for batch in part.iter_batches(rows, columns=wanted, use_threads=False):
                    for key, value in keys.items():
                        known = None if value == "__HIVE_DEFAULT_PARTITION__" else value
                        batch = batch.append_column(
                            key, pa.repeat(pa.scalar(known, pa.string()), len(batch))
                        )
                    yield batch
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"{file.name} is truncated or not Parquet: {error}") from None


def _head(ingest: Ingest, files: list[File]) -> list[pa.RecordBatch]:
    """The first rows, from several parts if need be: a partition shows one value of its column."""
    head, rows = list[pa.RecordBatch](), 0
    for batch in _batches(ingest, files, None, PREVIEW_ROWS):
        if not head or batch.schema.names == head[0].schema.names:
            head.append(batch)
        if (rows := rows + len(batch)) >= min(PREVIEW_ROWS, PREVIEW_CELLS // batch.num_columns):
            break
    if not head:
        raise InputError(f"{files[0].name} has no rows.")
    return head


def read_parquet(ingest: Ingest, files: list[File]) -> GraphStore:
    head = _head(ingest, files)
    header = head[0].schema.names
    # Loading pandas takes longer than reading a small table of edges.
    is_edges = len(header) < 3 or usual_pairs(header[:WIDEST_LIST], short=False)
    may_be_matrix = not is_edges or ingest.options.format == "matrix"
    if may_be_matrix and holds_matrix(ingest, _table(head).to_pandas()):
        return read_frame(ingest, _whole(ingest, files).to_pandas())
    cells = [as_cells(x for part in head for x in part[k].to_pylist()) for k in range(len(header))]
    columns = choose_columns(ingest.options, Preview(header, cells))
    row_bytes = sum(sum(map(len, cells[k])) / len(cells[k]) + 8 for k in columns.used)
    size = min(BATCH_ROWS, int(BATCH_BYTES / row_bytes) + 1)

    def parts(used: tuple[int, ...]) -> Iterator[list[pa.Array]]:
        names = [header[k] for k in used]
        for batch in _batches(ingest, files, list(dict.fromkeys(names)), size):
            yield [batch[name] for name in names]

    return read_table(ingest, columns, parts, as_text=True)


def _table(batches: list[pa.RecordBatch]) -> pa.Table:
    tables = [pa.Table.from_batches([batch]) for batch in batches]
    try:
        return pa.concat_tables(tables, promote_options="permissive")
    except pa.ArrowException as error:
        raise InputError(f"The parts have columns of different types: {error}") from None


def _whole(ingest: Ingest, files: list[File]) -> pa.Table:
    batches, cells = [], 0
    for batch in _batches(ingest, files, None, BATCH_ROWS):
        cells += batch.num_rows * batch.num_columns
        ingest.require(24 * cells, "A matrix in Parquet", " or save it as .npy or zarr")
        batches.append(batch)
    return _table(batches)
