"""Sums and cuts of weights, against a plain dense calculation."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dgraphon.errors import InputError
from dgraphon.readers import strongest


def expected(shape, u, v, w, kind, repeats, share):
    """Each pair's weight, then the pairs above 2 or the nearest that whole ties come to a share."""
    listed = np.zeros(shape, bool)
    listed[u, v] = True
    weights = np.full(shape, 0.0 if repeats == "sum" else -np.inf)
    combine = np.add if repeats == "sum" else np.maximum
    combine.at(weights, (u, v), w)
    pairs = np.ones(shape, bool) if kind == "bipartite" else ~np.eye(len(listed), dtype=bool)
    if kind is None:
        if not ((weights == weights.T) & (listed == listed.T)).all():
            weights = combine(weights, weights.T)
        listed |= listed.T
    listed &= pairs
    if share is None:
        return listed & (weights > 2)
    copies = 1 + (kind is None)
    wanted = copies * max(round(share * pairs.sum() / copies), 1)
    cuts = [listed & (weights >= least) & (weights != 0) for least in np.unique(weights[listed])]
    return min([cut for cut in cuts if cut.any()], key=lambda cut: abs(cut.sum() - wanted))


@given(
    seed=st.integers(0, 10**6),
    kind=st.sampled_from([None, "directed", "bipartite"]),
    repeats=st.sampled_from([None, "sum"]),
    share=st.sampled_from([None, 0.02, 0.2, 0.9]),
    has_ties=st.booleans(),
)
@settings(
    max_examples=40,
    deadline=None,
    derandomize=True,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
def test_every_source_is_cut_alike(read, monkeypatch, seed, kind, repeats, share, has_ties):
    monkeypatch.setattr(strongest, "RUN_SIZE", 64)
    rng, shape = np.random.default_rng(seed), (12, 9 if kind == "bipartite" else 12)
    u, v = (np.append(np.arange(12) % size, rng.integers(size, size=150)) for size in shape)
    w = rng.integers(1, 5, len(u)) if has_ties else rng.normal(1, 2, len(u))
    options = {"repeats": repeats, **({kind: True} if kind else {})}
    options |= {"threshold": 2} if share is None else {"keep_strongest": share}
    truth = expected(shape, u, v, w, kind, repeats, share)
    for source in (pd.DataFrame({"from": u, "to": v, "weight": w}), sp.coo_array((w, (u, v)))):
        assert np.array_equal(read(source, **options).arcs, truth)
    dense = sp.coo_array((w, (u, v))).toarray()
    truth = expected(shape, *dense.nonzero(), dense[dense != 0], kind, repeats, share)
    assert np.array_equal(read(np.asfortranarray(dense), **options).arcs, truth)


def test_a_contact_log_is_cut_by_its_counts(read, read_text):
    log = "1 a b\n2 b a\n3 a b\n4 b c\n5 c d\n6 c d\n7 d d\n"
    graph = read_text(log, columns="2,3", repeats="sum", threshold=1)
    assert graph.pairs == {"ab", "cd"}
    assert graph.info.items() >= {"repeats": 2, "below_threshold": 1, "self_loops": 1}.items()
    assert read_text(log, columns="2,3", repeats="sum", keep_strongest=0.17).pairs == {"ab"}
    calls = nx.MultiGraph(line.split()[1:] for line in log.splitlines())
    assert read(calls, repeats="sum", threshold=1).pairs == {"ab", "cd"}
    with pytest.raises(InputError, match=r"no weights.*--repeats sum"):
        read(calls, keep_strongest=0.2)
    with pytest.raises(InputError, match=r"(?s)--columns 1,2,3.*--columns 1,2,none"):
        read_text("from,to,secs\na,b,20\nb,c,40\n", repeats="sum")


def test_a_pair_listed_both_ways_throughout_counts_once(read):
    weights = np.array([[0, 3, 2], [3, 0, 0], [2, 0, 0]])
    for source in (weights, sp.coo_array(weights)):
        assert read(source, repeats="sum", threshold=2).store.n_edges == 1


def test_equal_weights_cannot_be_ranked(read):
    with pytest.raises(InputError, match="all have the weight 1"):
        read(nx.to_numpy_array(nx.cycle_graph(9)), keep_strongest=0.1)


def test_a_similarity_on_all_pairs_must_be_cut(read):
    similar = np.corrcoef(np.random.default_rng(0).random((20, 50))) + 1
    dead = similar * np.outer(*[np.arange(20) > 1] * 2)
    u, v = np.triu_indices(20, 1)
    table = pd.DataFrame({"gene1": u, "gene2": v, "r": similar[u, v]})
    for source, options in (
        *((source, {}) for source in (similar, dead, sp.csr_array(dead), table)),
        (dead, {"directed": True}),
        (dead[:7], {"bipartite": True}),
    ):
        with pytest.raises(InputError, match=r"similarity.*--threshold.*--keep-strongest"):
            read(source, **options)
    assert read(table, keep_strongest=0.1).store.n_edges == 19
