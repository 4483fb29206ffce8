import numpy as np
import pytest

from dgraphon.inference.evidence import Part
from dgraphon.inference.ladders import Steps
from dgraphon.inference.neighborhoods import Neighborhoods
from dgraphon.inference.paper import find_plateau, least_rho, theoretical_radius
from dgraphon.inference.power_law import RANKS, log_steps
from dgraphon.inference.scaling import fit_scaling
from dgraphon.inference.smoothing import Pool
from dgraphon.stages.profile import EDGES, window_means
from tests.support.verdicts import matrix, profile_of


@pytest.mark.parametrize("dimension", [1, 2, 6])
def test_expected_steps_match_simulated_points(dimension):
    arrivals = np.random.default_rng(32).exponential(size=(20_000, 63)).cumsum(axis=1)
    ladder = window_means(arrivals ** (2 / dimension), EDGES[EDGES <= 64]).mean(axis=0)
    ratios = np.log(np.diff(ladder, prepend=0)) - log_steps(2 / dimension)[: len(ladder)]
    assert np.ptp(ratios) < 0.05


def ideal_part(logs, nodes):
    """A ladder with these steps, no noise and countless edges, as 1,024 probes would give it."""
    count = RANKS.searchsorted(nodes / 2)
    share, distances = RANKS[:count] / nodes, 1e12 * np.exp(logs[:count]).cumsum()
    steps = Steps(
        is_direct=True,
        windows=np.arange(count),
        logs=logs[:count],
        covariance=np.diag(1 / 1024 / RANKS[:count]),
        distances=distances,
        share=share,
        reach=np.sqrt(share),
        saturation=0 * share,
        signal=100 + share,
        unevenness=0.0,
        growth=100.0,
    )
    return Part([steps], nodes, directions=2.0)


@pytest.mark.parametrize("dimension", [0.8, 3.961, 3.962, 9])
def test_the_fit_of_an_ideal_ladder_is_exact_and_narrows_with_the_nodes(dimension):
    fits = [fit_scaling(ideal_part(log_steps(2 / dimension), 10**k)) for k in (3, 4, 5, 6)]
    assert [fit.value for fit in fits] == pytest.approx([dimension] * 4, rel=2e-4)
    errors = np.array([fit.error for fit in fits])
    assert np.all(np.diff(errors) < 0) and errors[-1] < errors[0] / 3


def test_a_ladder_that_bends_is_read_at_its_finest_steps():
    fine, coarse, bend = log_steps(2 / 4), log_steps(2 / 2), 7
    logs = np.r_[fine[:bend], coarse[bend:] - coarse[bend] + fine[bend]]
    bent, straight = (fit_scaling(ideal_part(steps, 4000)) for steps in (logs, fine))
    assert bent.value == pytest.approx(4, rel=0.1) and bent.error > 2 * straight.error
    assert bent.distances()[1] < straight.distances()[1] / 2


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
