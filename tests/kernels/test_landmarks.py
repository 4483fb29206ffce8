"""Ward's groups and the distances among landmarks, against SciPy's."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.sparse import csgraph, csr_array

from dgraphon.inference.groups import ward_groups
from dgraphon.kernels.landmarks import shorten_paths


@settings(max_examples=40)
@given(distinct=st.integers(2, 40), repeats=st.integers(0, 20), k=st.integers(2, 45))
def test_wards_groups_are_scipys(distinct, repeats, k):
    rng = np.random.default_rng([distinct, repeats])
    points = rng.normal(size=(distinct, 3))
    points = rng.permutation(np.r_[points, rng.choice(points, repeats)])
    ours = ward_groups(points, k)
    theirs = hierarchy.fcluster(hierarchy.ward(points), min(k, distinct), "maxclust")
    np.testing.assert_array_equal(ours[:, None] == ours, theirs[:, None] == theirs)


@settings(max_examples=20)
@given(n=st.integers(3, 60), width=st.integers(1, 3))
def test_paths_are_the_shortest(n, width):
    rng = np.random.default_rng(n)
    near = np.array([rng.choice(n, width, replace=False) for _ in range(n)])
    lengths, distances = rng.random((n, width)), np.append(0, np.full(n - 1, np.inf))
    shorten_paths(near, lengths, distances)
    links = csr_array((lengths.ravel(), near.ravel(), np.arange(n + 1) * width), (n, n))
    np.testing.assert_allclose(distances, csgraph.dijkstra(links, directed=False, indices=0))
