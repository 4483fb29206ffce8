"""The Gram kernel on one core, beside float32 BLAS and NumKong. Prints bit products per second."""

import json
from operator import itemgetter

import numkong
import numpy as np
import threadpoolctl
from baseline import blas_rate, timed

from dgraphon.kernels import gram

ROWS, COLUMNS, BITS = 2048, 8192, 16_384


def rates(density):
    flags = np.random.default_rng(0).random((COLUMNS, BITS), np.float32) < density
    y = np.packbits(flags, axis=1)
    x, packed = y[:ROWS], numkong.dots_pack(y, dtype="uint1")
    words = x.view(np.uint64), y.view(np.uint64)
    ours = min(timed(gram.count_common, *words, "uint16")[0] for _ in range(5))
    theirs, expected = min(
        (timed(numkong.dots_packed, x, packed) for _ in range(2)), key=itemgetter(0)
    )
    assert np.array_equal(gram.count_common(*words), expected)
    with threadpoolctl.threadpool_limits(1):
        blas = blas_rate(BITS, 2048)
    return [density, ROWS * COLUMNS * BITS / ours, blas, ROWS * COLUMNS * BITS / theirs]


if __name__ == "__main__":
    found = [rates(density) for density in (0.03, 0.15, 0.5)]
    blas = next(pool for pool in threadpoolctl.threadpool_info() if pool["user_api"] == "blas")
    print(json.dumps({"blas": blas.get("architecture"), "rates": found}))
