"""The Gram kernel on one core, beside float32 BLAS and NumKong. Prints bit products per second."""

import json
import os

import numkong
import numpy as np
import threadpoolctl
from baseline import blas_rate, timed

from dgraphon.kernels import gram

ROWS = 1024


def rates(length):
    bits = np.random.default_rng(0).integers(0, 2**64, (2, ROWS, length // 64), dtype=np.uint64)
    x, y = map(gram.pack_rows, bits)
    out = np.empty((ROWS, ROWS), np.uint32)
    left, right = bits[0].view(np.uint8), numkong.dots_pack(bits[1].view(np.uint8), dtype="uint1")
    ours = min(timed(gram.count_common, x, y, out)[0] for _ in range(9))
    theirs = min(timed(numkong.dots_packed, left, right)[0] for _ in range(9))
    assert np.array_equal(out, numkong.dots_packed(left, right))
    with threadpoolctl.threadpool_limits(1):
        blas = blas_rate(length, 2048)
    return [length, ROWS * ROWS * length / ours, blas, ROWS * ROWS * length / theirs]


if __name__ == "__main__":
    if os.environ.get("NUMBA_CPU_NAME") == "haswell":
        for name, present in numkong.get_capabilities().items():
            if present and name not in ("serial", "haswell"):
                numkong.disable_capability(name)
    found = [rates(length) for length in (4096, 16_384, 100_032)]
    blas = next(pool for pool in threadpoolctl.threadpool_info() if pool["user_api"] == "blas")
    print(json.dumps({"blas": blas.get("architecture"), "rates": found}))
