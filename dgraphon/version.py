"""Which dgraphon this is."""

import functools
import hashlib
from pathlib import Path

__version__ = "0.1.0"


@functools.cache
def build_id() -> str:
    """The version, and a digest of the code that tasks run: two checkouts can share a version."""
    root = Path(__file__).parent
    layers = ("inference", "kernels", "planning", "stages", "storage")
    sources = (path.read_text("utf-8") for d in layers for path in sorted(root.glob(f"{d}/*.py")))
    return f"{__version__}+{hashlib.sha256(''.join(sources).encode()).hexdigest()[:8]}"
