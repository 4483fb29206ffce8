"""What a bundle of scratch must do in any kind of store."""

import numpy as np
import pytest

from dgraphon.storage.scratch import LostWorkError, Scratch


def check_bundles(folder):
    scratch, members = Scratch(folder), [{"x": np.arange(size)} for size in (5, 0, 3000)]
    scratch.perform("stage", 0, lambda own: own.save_bundle("stage", 0, "all", members) or {})
    assert sorted(folder.files()) == ["stage/0.all", "stage/0.done"]
    assert scratch.is_whole("stage", 0)
    for k, member in enumerate(members):
        assert np.array_equal(scratch.load("stage", 0, "all", k)["x"], member["x"])

    sound = folder.get("stage/0.all")
    flipped = [sound[:at] + bytes([sound[at] ^ 1]) + sound[at + 1 :] for at in (47, 55, 9000)]
    for damaged in (*flipped, sound[:9000], sound[:70], sound[:10], bytes(len(sound))):
        folder.write("stage/0.all", damaged)
        assert not scratch.is_whole("stage", 0)
        with pytest.raises(LostWorkError):
            scratch.load("stage", 0, "all", 2)
