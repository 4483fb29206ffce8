"""Figure 1 of Issartel (2021): one draw of 1,000 points on a line, joined within 0.1."""

from pathlib import Path

import numpy as np

import dgraphon as dg
from dgraphon.models.line import DELTA, NODES, greedy_count, true_distances

# Covering numbers read from the published plot, under estimated and under true distances.
RADII, ESTIMATED, TRUE = np.array(
    [
        (0.02, 424, 811),
        (0.05, 223, 370),
        (0.075, 137, 202),
        (0.1, 92, 123),
        (0.15, 46, 57),
        (0.2, 27, 37),
        (0.3, 14, 17),
        (0.4, 7, 11),
        (0.5, 5, 7),
    ]
).T
SEEDS = range(8)


def is_one_of(draws, published):
    """Within four standard deviations. Counts are whole, and the published ones are read to 1%."""
    slack = 4 * np.std(draws, axis=0, ddof=1) + 1 + 0.01 * published
    return bool(np.all(np.abs(np.mean(draws, axis=0) - published) <= slack))


def test_the_published_estimate_is_one_of_our_draws():
    graphs = (dg.sample_graph("geometric", NODES, seed=seed, delta=DELTA) for seed in SEEDS)
    assert is_one_of([dg.analyze(graph, RADII).covering_numbers for graph in graphs], ESTIMATED)


def test_the_published_true_curve_leaves_out_the_ends_of_the_line():
    exact, endless = [], []
    for seed in SEEDS:
        positions = np.random.default_rng(seed).random(NODES)
        gaps = np.abs(np.subtract.outer(positions, positions))
        both = true_distances(positions), np.sqrt(np.minimum(2 * gaps, 4 * DELTA))
        for draws, distances in zip((exact, endless), both, strict=True):
            draws.append([greedy_count(distances <= radius) for radius in RADII])
    assert is_one_of(endless, TRUE) and not is_one_of(exact, TRUE)


def test_true_distances_are_the_integral():
    positions, points = np.array([0.0, 0.04, 0.15, 0.5, 0.97]), np.linspace(0, 1, 100_001)
    rows = abs(positions[:, None] - points) <= DELTA
    integral = (rows[:, None] != rows).mean(axis=2)
    np.testing.assert_allclose(true_distances(positions) ** 2, integral, atol=1e-4)


def test_demo_finds_the_dimension_and_replaces_only_its_own_plot(shell):
    Path("dgraphon-demo.png").write_text("mine")
    assert "--force" in shell.mistake("demo")
    said = shell.text("demo --force")
    assert "Resolved: Minkowski dimension" in said and "For a network of your own" in said
    data = shell.json("demo")
    assert Path(data["plot"]).read_bytes().startswith(b"\x89PNG")
    assert data["dimension"]["low"] < 2 < data["dimension"]["high"]
    # The paper's claim: both ratios level off near the true dimension, 2.
    radii = np.array(data["radii"])
    level = (radii >= 0.1) & (radii <= 0.2)
    for curve in ("covering_numbers", "true_covering_numbers"):
        np.testing.assert_allclose((np.log(data[curve]) / -np.log(radii))[level], 2, rtol=0.12)
