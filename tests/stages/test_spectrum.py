"""The modes and the kernels behind them, against dense matrices."""

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import dgraphon as dg
from dgraphon.jobs.questions import on_threads
from dgraphon.kernels.diffusion import Links, detours
from dgraphon.kernels.diffusion_steps import Terms, spread, spread_bits
from dgraphon.kernels.latent import new_spreads
from dgraphon.stages.structure import links as graphs
from dgraphon.stages.structure.chance import fit_chance
from dgraphon.stages.structure.matrix import write_matrix
from dgraphon.stages.structure.spectrum import Modes
from tests.naive import KINDS, random_graph


def links_of(a):
    rows = sp.csr_array(a, dtype=np.float32)
    return Links(rows.indptr.astype(np.int64), rows.indices.astype(np.uint32), rows.data)


def dense(links):
    n = graphs.size(links)
    return sp.csr_array((links.weights, links.ends, links.starts), shape=(n, n)).toarray()


@settings(max_examples=30)
@given(st.sampled_from(KINDS), st.integers(3, 150))
def test_kernels_equal_dense_products(kind, n):
    a, rng = random_graph(kind, n), np.random.default_rng(n)
    field, earlier, base = rng.normal(size=(3, n, 16)).astype(np.float32)
    factors, amounts = rng.random((2, n), np.float32)
    terms = Terms(factors, amounts, which := rng.integers(0, n, n, np.uint32), base)
    expected = factors[:, None] * (a @ field) + amounts[:, None] * base[which] - earlier
    bits = np.packbits(np.pad(a, [(0, 0), (0, -n % 64)]), axis=1, bitorder="little")
    for step, rows in ((spread, links_of(a)), (spread_bits, bits.view(np.uint64))):
        step(rows, field, terms, out := earlier.copy())
        np.testing.assert_allclose(out, expected, atol=1e-4)

    labels = np.unique(rng.integers(0, 6, n), return_inverse=True)[1] - 1
    members = (labels[:, None] == np.arange(labels.max() + 1)).astype(int)
    merged = members.T @ a @ members
    np.fill_diagonal(merged, 0)
    np.testing.assert_array_equal(dense(graphs.relabelled(links_of(a), labels)), merged)


def test_detours_leave_out_the_link_itself():
    a = random_graph("geometric", 40).astype(float)
    masses, expected = a.sum(axis=1), []
    for i, j in zip(*np.nonzero(a), strict=True):
        inner = np.where(np.isin(np.arange(40), (i, j)), 0, 1 / masses)
        expected.append(a[i] * inner @ (a[j] + a @ (inner * a[j])))
    found = detours(links_of(a), masses.astype(np.float32), 256)
    np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("dimension", [1, 2, 3, 5])
def test_a_bent_surface_has_as_many_spreads_as_dimensions(dimension):
    rng = np.random.default_rng(dimension)
    x = rng.uniform(-1, 1, (96, dimension))
    bent = np.cos(x @ rng.normal(size=(dimension, 64)) / dimension**0.5 / 2 + 7 * rng.random(64))
    new_spreads(np.ascontiguousarray(bent.T, np.float32), spreads := np.empty(8))
    assert spreads[dimension - 1] > 0.2 * spreads[0] and spreads[dimension] < 0.03 * spreads[0]


@pytest.mark.parametrize("option", ["", "bipartite", "directed"])
@pytest.mark.parametrize("density", [0.05, 0.6])
def test_modes_are_the_singular_values_of_the_dense_matrix(option, density):
    rng = np.random.default_rng(0)
    x = rng.random(900)
    a = np.triu(rng.random((900, 900)) < density * np.cos(2 * np.pi * (x[:, None] - x)) ** 2, 1)
    a = {"": a | a.T, "bipartite": (a | a.T)[:500, 300:], "directed": a}[option]
    store = dg.open_graph(a, **({option: True} if option else {})).store

    def work(runner):
        matrix, degrees = write_matrix(runner, store.side(None))
        found = Modes(runner, matrix, degrees, 0, lambda values: int(sum(values > 1.1))).spectrum
        return found, fit_chance(matrix, degrees).edge

    spectrum, edge = on_threads(store, work)
    b = np.hstack([a, a.T]) if option == "directed" else a
    down, across = b.sum(axis=1), b.sum(axis=0)
    s, t = ((d + d[d > 0].mean()) ** -0.5 for d in (down, across))
    values = np.linalg.svd(s[:, None] * (b - np.outer(down, across) / b.sum()) * t)[1]
    assert spectrum.count >= 2
    np.testing.assert_allclose(
        edge * spectrum.strengths[: spectrum.count], values[: spectrum.count], rtol=0.02
    )
    assert values[spectrum.count] < 1.12 * edge
