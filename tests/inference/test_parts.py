import numpy as np
import pytest

from dgraphon.inference.paper import find_plateau, least_rho, theoretical_radius
from dgraphon.inference.power_law import DIMENSIONS, REFERENCE_DISTANCES, REFERENCE_RANK, log_steps
from dgraphon.inference.profile import RANKS, Nodes, Profile, choose_probes, profile_rows


def random_nodes(twins):
    """A graph whose last nodes copy its first, with an isolated node and a guarded one."""
    rng = np.random.default_rng(31)
    upper = np.triu(rng.random((300, 300)) < 0.3, 1)
    upper[:, 299] = False
    twin = np.r_[np.arange(300), np.arange(twins)]
    a = (upper | upper.T)[twin][:, twin].astype(float)
    gram, own = (a @ a).astype(np.int64), np.arange(len(a))
    neighbors = np.where(twin == own, (own + 1) % 300, twin)
    neighbors[:twins] = 300 + np.arange(twins)
    nodes = Nodes(len(a), gram.diagonal(), gram[own, neighbors], own == 298, neighbors, twin, 1)
    return nodes, gram.astype(np.uint16)


def test_ladders_are_sorted_distances_to_other_ordinary_nodes():
    nodes, gram = random_nodes(twins=0)
    probes = choose_probes(nodes, seed=0)
    assert probes.tolist() == list(range(298))
    distances = (nodes.norms[:, None] + nodes.norms - 2 * gram)[:298, :298]
    expected = np.sort(distances[~np.eye(298, dtype=bool)].reshape(298, 297))[:, nodes.ranks - 1]
    profile = Profile(nodes, probes, profile_rows(nodes, probes, gram[probes]))
    assert np.array_equal(profile.ladder, expected)


@pytest.mark.parametrize("twins", [0, 40, 200])
def test_a_row_does_not_depend_on_its_batch(twins):
    nodes, gram = random_nodes(twins)
    probes = choose_probes(nodes, seed=0)
    singly = [profile_rows(nodes, probes[[k]], gram[probes[[k]]]) for k in range(len(probes))]
    assert np.array_equal(np.concatenate(singly), profile_rows(nodes, probes, gram[probes]))


@pytest.mark.parametrize(("dimension", "reference"), [(1, -1), (2, 1), (6, 40)])
def test_expected_steps_match_simulated_points(dimension, reference):
    row = np.abs(DIMENSIONS - dimension).argmin()
    column = np.abs(REFERENCE_DISTANCES - reference).argmin()
    rng, power = np.random.default_rng(32), 2 / DIMENSIONS[row]
    points = rng.exponential(size=(300, 3000)).cumsum(axis=1) ** power
    noise = rng.normal(size=points.shape)
    # Bisect for the scale that puts the reference rank at the reference distance.
    low, high = -20.0, 10.0
    for _ in range(14):
        middle = (low + high) / 2
        count = np.sum(np.exp(middle) * points + noise < REFERENCE_DISTANCES[column]) / 300
        low, high = (middle, high) if count > REFERENCE_RANK else (low, middle)
    ladder = np.sort(np.exp(low) * points + noise).mean(axis=0)[RANKS[:18] - 1]
    assert np.log(np.diff(ladder))[6:] == pytest.approx(log_steps(18)[6:, row, column], abs=0.08)


def test_plateau_lies_between_saturation_and_saw_teeth():
    radii = 2 ** (np.arange(-50, 3) / 6)
    counts = np.minimum(np.ceil(radii**-2), 500).astype(int)
    ratio, (low, high) = find_plateau(radii, counts, noise_floor=0.01)
    assert ratio == pytest.approx(2, abs=0.01)
    assert 500**-0.5 <= low < high <= 0.5
    assert find_plateau(radii, np.minimum(counts, 3), 0.01) is None


def test_the_papers_formulas():
    rate = np.log(1000) / 1000
    assert theoretical_radius(1000, 1) == pytest.approx(rate ** (1 / 4))
    assert theoretical_radius(1000, 5) == pytest.approx(rate ** (1 / 10))
    assert theoretical_radius(1000, 2, rho=0.25) == pytest.approx(2 * rate ** (1 / 4))
    assert least_rho(1000) == pytest.approx(0.1664, abs=1e-4)
