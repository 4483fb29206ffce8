import base64
import json
import re
import zlib
from pathlib import Path
from types import SimpleNamespace

import pytest


@pytest.fixture(scope="session")
def unpack():
    """A report's HTML without its scripts, and the data that those draw."""

    def unpacked(path):
        page = Path(path).read_text(encoding="utf-8")
        packed = re.search(r'id="data" type="text/plain">([^<]*)', page)[1]
        data = json.loads(zlib.decompress(base64.b64decode(packed)))
        return SimpleNamespace(html=page[: page.index("<script")], **data)

    return unpacked
