"""Packing Plotly, page.js and their data into a page, so that it needs no other file."""

import base64
import hashlib
import json
import zlib
from collections.abc import Mapping
from importlib import resources
from typing import Any

from plotly.offline import get_plotlyjs


def scripts(data: Mapping[str, Any]) -> dict[str, Any]:
    """The variables of policy.html and scripts.html. `data` has page.js's `map` and `figures`."""
    library = get_plotlyjs().encode()
    script = resources.files(__package__).joinpath("page.js").read_text(encoding="utf-8")
    return {
        "script": script,
        "allowed": [_digest(library), _digest(script.encode())],
        "library": _deflated(library),
        "data": _deflated(json.dumps(data, allow_nan=False).encode()),
    }


def _deflated(data: bytes) -> str:
    """Smaller, and made of letters that no browser could take for markup."""
    return base64.b64encode(zlib.compress(data, 1)).decode()


def _digest(script: bytes) -> str:
    """The page runs no script but those that it names this way."""
    return base64.b64encode(hashlib.sha256(script).digest()).decode()
