import numpy as np
import pytest

from dgraphon.inference.neighborhoods import Neighborhoods
from dgraphon.inference.paper import find_plateau, least_rho, theoretical_radius
from dgraphon.inference.power_law import DIMENSIONS, log_steps
from dgraphon.inference.smoothing import Pool
from dgraphon.stages.profile import EDGES, window_means
from tests.support.verdicts import matrix, profile_of


@pytest.mark.parametrize("dimension", [1, 2, 6])
def test_expected_steps_match_simulated_points(dimension):
    column = np.abs(DIMENSIONS - dimension).argmin()
    arrivals = np.random.default_rng(32).exponential(size=(20_000, 63)).cumsum(axis=1)
    ladder = window_means(arrivals ** (2 / DIMENSIONS[column]), EDGES[EDGES <= 64]).mean(axis=0)
    ratios = np.log(np.diff(ladder, prepend=0)) - log_steps()[: len(ladder), column]
    assert np.ptp(ratios) < 0.05


@pytest.mark.parametrize("latent_dim", [2, 3])
def test_angles_count_the_directions_of_the_space(latent_dim):
    pool = Pool.of(profile_of(matrix("geometric", 1000, latent_dim=latent_dim, torus=True)))
    directions = Neighborhoods.of(pool).directions(np.arange(len(pool.counts)))
    assert directions == pytest.approx(latent_dim, rel=0.1)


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
    assert all(least_rho(n) > 1 and theoretical_radius(n, 2) > 0 for n in (1, 2))
