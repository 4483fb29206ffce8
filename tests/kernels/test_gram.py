"""The Gram kernel on its own, on other processors, and the cache of compiled code."""

import os
import platform
import subprocess
import sys

import numpy as np
import pytest

PROGRAM = """
import numpy as np
from dgraphon.kernels import gram
for words in (1, 7, 161, 1100):
    x, y = np.random.default_rng(words).integers(0, 2**64, (2, 288, words), dtype=np.uint64)
    x[0] = y[0] = 2**64 - 1
    out = np.empty((288, 288), np.uint32)
    gram.count_common(gram.pack_rows(x), gram.pack_rows(y), out)
    assert np.array_equal(out[::7], np.bitwise_count(x[::7, None] & y).sum(axis=2))
print(len(gram._multiply.stats.cache_hits))
"""


def cache_hits(folder, **environment):
    environment = {**os.environ, "DGRAPHON_CACHE_DIR": str(folder), **environment}
    return int(subprocess.check_output([sys.executable, "-c", PROGRAM], env=environment))


def test_a_damaged_cache_only_costs_time(tmp_path):
    assert (cache_hits(tmp_path), cache_hits(tmp_path)) == (0, 1)
    for k, path in enumerate(tmp_path.iterdir()):
        data = np.fromfile(path, np.uint8)
        data[len(data) // 2] ^= 1
        data[: len(data) if k % 2 else 0].tofile(path)
    assert (cache_hits(tmp_path), cache_hits(tmp_path)) == (0, 1)


def test_a_cache_that_cannot_be_written_only_costs_time(tmp_path):
    (tmp_path / "file").touch()
    assert cache_hits(tmp_path / "file" / "cache") == 0


@pytest.mark.skipif(platform.machine() != "x86_64", reason="names an x86 processor")
def test_another_processor_gets_its_own_code(tmp_path):
    cache_hits(tmp_path)
    assert cache_hits(tmp_path, NUMBA_CPU_NAME="x86-64", NUMBA_CPU_FEATURES="+sse2") == 0


def test_a_generic_cpu_gets_no_instruction_of_the_host():
    script = (
        "from numba.core import codegen; codegen.get_host_cpu_features = lambda: '+avx512f'\n"
        "from dgraphon.kernels.gram import measure_rate; assert measure_rate() > 0"
    )
    environment = {**os.environ, "NUMBA_CPU_NAME": "generic"}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)
