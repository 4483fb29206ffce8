"""The in-memory pipeline that dgraphon is measured against: BLAS, `pdist`, NumPy greedy.

As a command, `baseline.py MATRIX.npy R,R,...` prints the covering numbers. Like the usual
one-liner, its proxy does not leave out k = i, j; doing so would only make it slower.
"""

import sys
import time

import numpy as np
from scipy.spatial.distance import pdist, squareform


def greedy_covers(d, n, radii):
    counts = []
    for radius in radii:
        balls = d <= np.floor(n * radius**2 + 1e-9)
        gains, uncovered, count = balls.sum(axis=1), np.ones(len(d), bool), 0
        while uncovered.any():
            newly = balls[gains.argmax()] & uncovered
            gains -= balls[newly].sum(axis=0)
            uncovered &= ~newly
            count += 1
        counts.append(count)
    return counts


def pipeline(a, radii):
    a = a.astype(np.float32)
    g = a @ a.T
    f = squareform(pdist(g, "chebyshev"))
    np.fill_diagonal(f, np.inf)
    q = g[np.arange(len(g)), f.argmin(axis=1)]
    return greedy_covers(q[:, None] + q - 2 * g, len(g), radii)


def timed(function, *args):
    start = time.perf_counter()
    result = function(*args)
    return time.perf_counter() - start, result


def blas_rate(n, rows=4096):
    """Float32 products per second, on all cores, for a tile with rows of length n."""
    n = min(n, 20_000)  # Longer rows are no faster.
    x, y = np.ones((2, rows, n), np.float32)
    return rows * rows * n / min(timed(np.matmul, x, y.T)[0] for _ in range(2))


def extrapolated(result, rows=400, cover_rows=3000):
    """Seconds for the Gram triangle, `pdist` and the covers, each timed on a slice of the graph."""
    from dgraphon.stages.products import gram_block

    n, graph = result.n_nodes, result.graph.store
    g = gram_block(graph, np.arange(rows), np.arange(n)).astype(np.float32, order="C")
    proxy = timed(pdist, g, "chebyshev")[0] * n * (n - 1) / (rows * (rows - 1))
    some = np.arange(cover_rows)
    d = result.norms[some, None] + result.norms[some] - 2 * gram_block(graph, some, some)
    cover = timed(greedy_covers, d.astype(np.float32), n, result.radii)[0] * (n / cover_rows) ** 2
    return n**3 / 2 / blas_rate(n), proxy, cover


if __name__ == "__main__":
    print(pipeline(np.load(sys.argv[1]), [float(radius) for radius in sys.argv[2].split(",")]))
