"""The registry of formats. A new one needs its reader, and one entry here.

Readers are named, not imported: their libraries can take longer to load than a small graph takes
to analyse.
"""

from __future__ import annotations

import pkgutil
import re
from typing import Any, NamedTuple

from dgraphon.errors import InputError


class Format(NamedTuple):
    reader: str
    """`module:function` under formats/, called with the `Ingest` and the file."""
    signature: str | None = None
    """A pattern for the start of the file, in which each byte is a character."""
    suffixes: str = ""
    """Endings of a name that tell the format where no signature does."""
    has_parts: bool = False
    """Whether the reader takes a list of files."""
    is_table: bool = False
    """Whether it holds a table or array, to which `--columns` and `--format matrix` apply."""


_TEXT = Format("delimited:read_delimited", has_parts=True, is_table=True)
FORMATS = {
    "edgelist": _TEXT,
    "matrix": _TEXT,
    "parquet": Format("parquet:read_parquet", r"PAR1[\x00-\x1f]", ".parquet", True, True),
    "npy": Format("arrays:read_npy", r"\x93NUMPY", ".npy", is_table=True),
    "npz": Format("bundles:read_npz", r"(?s)PK\x03\x04.{26}[^\x00]+?\.npy", ".npz", is_table=True),
    "xlsx": Format(
        "bundles:read_xlsx",
        r"(?s)PK\x03\x04.{26}(\[Content_T|_rels/|docProps/|xl/)",
        ".xlsx",
        is_table=True,
    ),
    "zip": Format("bundles:read_zip", r"PK\x03\x04", is_table=True),
    "mat": Format("bundles:read_mat", r"MATLAB \d", is_table=True),
    "zarr": Format("bundles:read_zarr", is_table=True),
    "mtx": Format("numbered:read_matrix_market", r"(?i)\s*%+\s*MatrixMarket", ".mtx"),
    "konect": Format("konect:read_konect", r"% ?(sym|asym|bip)\s+\w+", "", True, True),
    "graphml": Format("markup:read_xml", r"(?s)\s*(?=<).*?<graphml", ".graphml"),
    "gexf": Format("markup:read_xml", r"(?s)\s*(?=<).*?<gexf", ".gexf"),
    "json": Format("markup:read_node_link", r'\s*\{\s*"'),
    "gml": Format("markup:read_gml", r"(?:\s*+(?:#|Creator|Version).*+)*+\s*+graph\s*\[", ".gml"),
    "pajek": Format("pajek:read_pajek", r"(?im)(?s:.*?)^[ \t]*\*vertices\s+\d", ".paj"),
    "dimacs": Format(
        "numbered:read_dimacs",
        r"(?:\s*+c(?!\S).*+)*+\s*+p[ \t]+[a-zA-Z]+[ \t]+\d+[ \t]+\d+\s",
        ".col .clq .dimacs",
    ),
    "metis": Format("metis:read_metis", None, ".graph .metis"),
}
# Objects in memory, by the module and name of their class. Anything else may be an array.
OBJECTS = {
    ("scipy.sparse", "sparray"): Format("arrays:read_sparse"),
    ("scipy.sparse", "spmatrix"): Format("arrays:read_sparse"),
    ("networkx", "Graph"): Format("graphs:read_networkx"),
    ("igraph", "Graph"): Format("graphs:read_igraph"),
    ("zarr", "Array"): FORMATS["zarr"],
    ("zarr", "Group"): FORMATS["zarr"],
    ("pandas", "DataFrame"): Format("frames:read_frame", is_table=True),
    ("pyarrow", "Table"): Format("frames:read_arrow", is_table=True),
    ("dask.dataframe", "DataFrame"): Format("frames:read_dask_frame", is_table=True),
}
ARRAY = Format("arrays:read_array", is_table=True)
# What would otherwise be taken for a table, by signature or suffix.
UNREAD = {
    r"\x80[\x02-\x05]": "a pickle, which is never loaded as it can run code",
    r"\x89HDF": "an HDF5 file",
    r"\xd0\xcf\x11\xe0": "a spreadsheet in the old binary format",
    r"(?s).{257}ustar": "a tar archive",
    r"version https://git-lfs": "a Git LFS pointer, not the data",
    r"\s*<(\?xml|!DOCTYPE|!doctype|html)": "a web page, or XML other than GraphML and GEXF",
    r"\s*(/\*.*\*/\s*)?(strict )?(di)?graph\b[^\n,;]*\s*\{": "a Graphviz file",
    r"\s*\[\s*[\[{]": "JSON without nodes and links",
    r"(?i)nodedef>|dl\s+n\s*=": "a GDF or UCINET file",
}
UNREAD_SUFFIXES = {".adjlist": "an adjacency list"}


def detect(name: str, suffix: str, head: str) -> str:
    """A file's format, from its first bytes, and from its name where they do not say."""
    for key, entry in FORMATS.items():
        if entry.signature and re.match(entry.signature, head):
            return key
    unread = next((kind for start, kind in UNREAD.items() if re.match(start, head)), None)
    if unread := unread or UNREAD_SUFFIXES.get(suffix):
        raise InputError(f"{name} is {unread}. Save the edges as CSV, one pair a row.")
    return next((key for key, f in FORMATS.items() if suffix in f.suffixes.split()), "edgelist")


def reader(entry: Format) -> Any:
    return pkgutil.resolve_name(f"{__package__}.formats.{entry.reader}")
