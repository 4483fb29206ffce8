import numpy as np
import pytest

from dgraphon.inference.changes import identity, nodes
from dgraphon.inference.changes.counts import Noise
from dgraphon.inference.changes.dimensions import compare_latent
from dgraphon.inference.changes.groups import Kinds, compare_groups, lone_groups
from dgraphon.inference.latent import Latent
from dgraphon.stages.cell_links import Links


def discoveries(rng, before, after):
    """From expected counts [node, cell]."""
    old, new = rng.poisson(before), rng.poisson(after)
    cells = np.eye(old.shape[1])[(old + new).argmax(axis=1)]
    at = np.nonzero(old + new)
    links = Links(len(old), *at, old[at], new[at], 0 * old[at])
    noise = Noise.of(old.sum(axis=1), new.sum(axis=1), 1.1)
    scorer = nodes.Scorer(cells.T @ (old + new), cells.sum(axis=0), noise)
    scores = scorer.move(links, rng), scorer.any_change(links, rng)
    return nodes.discoveries(nodes.surprises(*scores))


def test_false_discoveries_are_few_though_no_block_model_holds():
    rng = np.random.default_rng(0)
    rates = rng.dirichlet([0.3] * 6, 10_000) * 10 * (1 + rng.pareto(1.5, (10_000, 1)))
    assert not any(discoveries(rng, rates, 1.1 * rates).any() for _ in range(3))
    moved = np.arange(10_000) < 1000
    found = discoveries(rng, rates, np.where(moved[:, None], np.roll(rates, 1, axis=1), rates))
    assert found.sum() > 700 and (found & ~moved).sum() <= 0.06 * found.sum()


def test_ids_are_doubted_only_when_both_runs_speak_against_them():
    rng = np.random.default_rng(0)
    weights = 5 * (1 + rng.pareto(2, 2000))
    old, new = rng.poisson(weights, (2, 2000))
    assert identity.degrees_differ(old, rng.permutation(new))
    assert not identity.degrees_differ(old, new + 100 * (np.arange(2000) < 200))
    assert not identity.degrees_differ(rng.poisson(10, 2000), new)


@pytest.mark.parametrize(("third", "status"), [(1.06, "cannot tell"), (1.8, "changed")])
def test_a_count_of_groups_that_flips_on_the_border_is_no_change(third, status):
    old, new = (Kinds(k, False, np.array([2, 1.9, s]), 5000) for k, s in ((3, 1.02), (4, third)))
    assert compare_groups(old, new, 0, [], followed=False).status == status


@pytest.mark.parametrize(
    ("value", "error", "status"),
    [(2.05, 0.2, "no change"), (3, 0.2, "changed"), (2.6, 0.7, "cannot tell")],
)
def test_no_change_of_dimension_is_said_only_where_one_would_show(value, error, status):
    old, new = (
        Latent(value=v, low=v - e, high=v + e, verdict="resolved")
        for v, e in ((2, 0.2), (value, error))
    )
    assert compare_latent(old, new).status == status
    assert compare_latent(old, Latent()).status == "cannot tell"


def test_a_dimension_that_is_read_on_another_stretch_of_one_profile_is_on_the_border():
    def latent(readings, used):
        value = float(np.mean(np.compress(used, readings)))
        profile = {"resolutions": (60, 30, 9), "dimensions": readings, "used": used}
        return Latent(value=value, low=value - 0.1, high=value + 0.1, verdict="resolved", **profile)

    old = latent((2.1, 1.8, 1.0), (True, True, False))
    assert compare_latent(old, latent((2.0, 1.7, 1.0), (False, False, True))).on_border
    assert not compare_latent(old, latent((3.1, 2.8, 2.0), (True, True, False))).on_border


def test_groups_are_not_called_steady_where_a_split_would_not_show():
    kinds = Kinds(3, False, np.array([2, 1.9, 1]), 5000, too_sparse=True)
    assert compare_groups(kinds, kinds, 0, [], followed=False).status == "cannot tell"


def test_a_group_is_new_only_if_it_has_more_newcomers_than_the_others():
    late = np.arange(2000) >= 1000
    assert not lone_groups(np.zeros(2000, int), late, "new")
    (said,) = lone_groups((np.arange(2000) >= 1500).astype(int), late, "new")
    assert said.startswith("group 1 is new")
