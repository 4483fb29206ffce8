"""The Gram kernel on its own, on other processors, and the cache of compiled code."""

import os
import platform
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from dgraphon.kernels.gram import count_common

PROGRAM = """
import numpy as np
from dgraphon.kernels import gram
x, y = np.random.default_rng(0).integers(0, 2**64, (2, 40, 161), dtype=np.uint64)
assert np.array_equal(gram.count_common(x, y), np.bitwise_count(x[:, None] & y).sum(axis=2))
print(len(gram._multiply.stats.cache_hits))
"""


@given(
    rows=st.tuples(st.integers(1, 40), st.sampled_from([1, 33, 512, 600])),
    words=st.sampled_from([1, 7, 8, 96, 97, 200]),
    density=st.sampled_from([0, 0.002, 0.05, 0.15, 0.3, 0.5, 0.97, 1]),
    dtype=st.sampled_from(["uint16", "uint32"]),
)
@example(rows=(2100, 520), words=1, density=0.5, dtype="uint16")
@example(rows=(7, 9), words=1100, density=1, dtype="uint32")
def test_the_kernel_counts_common_ones(rows, words, density, dtype):
    rng = np.random.default_rng(words)
    flags = (rng.random((count, 64 * words), np.float32) < density for count in rows)
    x, y = (np.packbits(ones, axis=1).view(np.uint64) for ones in flags)
    x[-1] = y[-1] = 2**64 - 1
    assert np.array_equal(count_common(x, y, dtype), np.bitwise_count(x[:, None] & y).sum(axis=2))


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
