"""Which dgraphon this is."""

import functools
import hashlib
from pathlib import Path

__version__ = "0.1.0"


@functools.cache
def build_id() -> str:
    """The version, and a digest of the code: two checkouts can share a version."""
    sources = (path.read_text("utf-8") for path in sorted(Path(__file__).parent.rglob("*.py")))
    return f"{__version__}+{hashlib.sha256(''.join(sources).encode()).hexdigest()[:8]}"
