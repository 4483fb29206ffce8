"""The verdict on a graph: nothing beyond degree, groups, a space, or none of these."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from dgraphon.common import Array
from dgraphon.inference.groups import count_modes
from dgraphon.inference.latent import TWO_SPACES, Latent, judge
from dgraphon.inference.latent_constants import LATENT, LatentConstants
from dgraphon.stages.structure.shape import View

CLOUD, WALK, LOCAL_WALK = "cloud", "walk", "walk without shortcuts"
NONE = Latent(
    verdict="none", reason="No contrast between nodes is stronger than degrees and chance give."
)
_GROUPS = Latent(
    verdict="groups",
    reason="As far as the data can tell, nodes of one group differ only by degree and chance.",
)
# Below this mean degree, a lattice or a ring may have no mode that a random graph lacks.
_FAINT_DEGREE = 4.5


class Evidence(NamedTuple):
    nodes: int  # with edges
    mean_degree: float
    strengths: Array  # of the modes
    unexplained: float  # the share of the modes that the groups leave over
    ways: list[str]  # of looking for a space, in the order in which to try them


def conclude(
    evidence: Evidence, look: Callable[[str], View], constants: LatentConstants = LATENT
) -> tuple[Latent, list[str]]:
    """The verdict, and the ways of looking that it took."""
    count = count_modes(evidence.nodes, evidence.strengths, constants)
    if not count and evidence.mean_degree >= _FAINT_DEGREE:
        return NONE, []
    # Faint modes are mostly noise, so that any division seems to explain them.
    plain = count and evidence.strengths[count - 1] >= constants.plain_strength
    if plain and evidence.unexplained <= constants.most_unexplained / 2:
        return _GROUPS, []
    verdicts: dict[str, Latent] = {}
    hinted = False
    for way in evidence.ways:
        latent, hint = judge(look(way), count, constants)
        verdicts[way], hinted = latent, hinted or (hint and way == WALK)
        # There is a space, and setting links aside would favour its thinner reading, true or not.
        if latent.reason == TWO_SPACES:
            return latent, list(verdicts)
        if latent.verdict == "resolved":
            aside = " Long-range links were set aside." * (way == LOCAL_WALK)
            return replace(latent, reason=latent.reason + aside), list(verdicts)
    if not count and not hinted:
        return NONE, list(verdicts)
    if evidence.unexplained <= constants.most_unexplained and not hinted:
        return _GROUPS, list(verdicts)
    # The first look at the graph as it is that saw anything.
    whole = (latent for way, latent in verdicts.items() if way != LOCAL_WALK)
    return max(whole, key=lambda latent: bool(latent.dimensions)), list(verdicts)
