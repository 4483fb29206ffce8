"""Telling a file's format from its first bytes, and from its name where they do not say."""

from __future__ import annotations

import re

from dgraphon.errors import InputError
from dgraphon.readers.files import ZARR_MARKERS, File

_BOM = rb"(?:\xef\xbb\xbf)?"
SIGNATURES = {
    "npy": rb"\x93NUMPY",
    "npz": rb"PK\x03\x04",
    "parquet": rb"PAR1[\x00-\x1f]",
    "mtx": _BOM + rb"(?i:\s*%+\s*MatrixMarket)",
    "graphml": _BOM + rb"\s*(?=<)(?s:.*?)<graphml",
    "pajek": _BOM + rb"(?:\s*+%.*+)*+\s*+(?i:\*(?:vertices|network)\b)",
    "gml": _BOM + rb"(?:\s*+(?:#|Creator|Version).*+)*+\s*+graph\s*\[",
    "dimacs": _BOM + rb"(?:\s*+c(?!\S).*+)*+\s*+p[ \t]+[a-zA-Z]+[ \t]+\d+[ \t]+\d+\s",
}
SUFFIXES = {
    **{f".{name}": name for name in ("npy", "npz", "parquet", "mtx", "graphml", "gml")},
    **{".col": "dimacs", ".clq": "dimacs", ".dimacs": "dimacs", ".paj": "pajek"},
}
UNREAD = {
    rb"\x80[\x02-\x05]": "a pickle, which is never loaded as it can run code",
    rb"\x89HDF|MATLAB \d": "an HDF5 or MATLAB file",
    rb"\xd0\xcf\x11\xe0": "a spreadsheet",
    rb"version https://git-lfs": "a Git LFS pointer, not the data",
    _BOM + rb"\s*<(\?xml|!DOCTYPE|!doctype|html|gexf)": "a web page or XML other than GraphML",
    _BOM + rb"\s*(/\*.*\*/\s*)?(strict )?(di)?graph\b[^\n,;]*\s*\{": "a Graphviz file",
    _BOM + rb"\s*(\{\s*\"|\[\s*[\[{])": "JSON",
    _BOM + rb"(?i:nodedef>|dl\s+n\s*=)": "a GDF or UCINET file",
}
# Nothing in the content tells these from an edge list with more columns.
UNREAD_SUFFIXES = {".adjlist": "an adjacency list", ".metis": "a METIS adjacency list"}


def detect(file: File) -> str:
    """One of FORMATS, or "text" for a delimited table."""
    if file.name in ZARR_MARKERS or file.suffix == ".zarr":
        return "zarr"
    head = file.head()
    for name, signature in SIGNATURES.items():
        if re.match(signature, head):
            return name
    unread = next((kind for start, kind in UNREAD.items() if re.match(start, head)), None)
    if unread := unread or UNREAD_SUFFIXES.get(file.suffix):
        raise InputError(f"{file.name} is {unread}. Save the edges as CSV, one pair a row.")
    return SUFFIXES.get(file.suffix, "text")
