import numpy as np
import pytest

import dgraphon as dg
from dgraphon.stages.alignment import Alignment
from dgraphon.stages.turnover import HELD_OUT, Turnover


@pytest.mark.parametrize("directed", [False, True])
def test_edges_to_a_set_are_counted_as_dense_matrices_would(directed, tmp_path, monkeypatch):
    monkeypatch.setattr("dgraphon.stages.alignment.BLOCK_LINKS", 3000)
    rng = np.random.default_rng(0)
    arcs = [np.triu(rng.random((90, 90)) < 0.3, 1) for _ in range(2)]
    graphs = [dg.open_graph(a if directed else a | a.T, directed=directed) for a in arcs]
    kept = np.arange(80), rng.permutation(90)[:80]
    turnover = Turnover(Alignment([graph.store for graph in graphs], kept, tmp_path), tmp_path)
    old, new = (
        graph.to_scipy().toarray()[at][:, at] > 0 for graph, at in zip(graphs, kept, strict=True)
    )
    members = rng.random(80) < 0.4
    kinds = np.array([old & ~new, new & ~old, old & new], int)
    ends = kinds + kinds.transpose(0, 2, 1) if directed else kinds
    assert np.array_equal(turnover.counts(members).sum(axis=0), ends @ members)
    # A pair is held out from both of its ends, or from neither.
    held = np.array(
        [turnover.counts(one)[HELD_OUT].sum(axis=(0, 1)) for one in np.eye(80, dtype=bool)]
    )
    assert np.array_equal(held, held.T) and 0.28 < held.sum() / ends.sum() < 0.39
