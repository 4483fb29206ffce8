"""A bundle is one scratch file with a member for each reader."""

import pytest

from dgraphon.storage.folder import Folder
from tests.support.bundles import check_bundles


@pytest.mark.parametrize("url", ["local", "memory://bundles"])
def test_a_reader_gets_its_own_member_or_hears_of_the_damage(url, tmp_path):
    check_bundles(Folder(tmp_path if url == "local" else url))
