"""Tuned numbers of the latent dimension and the groups. benchmarks/latent_fit.py refits them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LatentConstants:
    # A mode stands out above 1 + max(noise_margin, small_graph_margin · n^(−2/3)) times chance.
    noise_margin: float = 0.03
    small_graph_margin: float = 1.0
    # Groups explain a graph if no mode has more than this share left over. A space is
    # looked for first, unless half of that holds and even the last mode is this strong.
    most_unexplained: float = 0.2
    plain_strength: float = 1.2
    # Borders and gaps only ever flatten a neighbourhood, so the probes' upper part speaks.
    probe_quantile: float = 0.6
    # Direction k counts by half at a spread of half_spread · (k / 2)^(−half_spread_decay), and
    # softness is the width of that step, in the spread's logarithm.
    half_spread: float = 0.15
    half_spread_decay: float = 0.8
    softness: float = 0.22
    # Nor does it count below this share of the direction before it.
    cliff: float = 0.2
    # A scale is clear when the spread falls by this factor after the last direction that counts.
    least_drop: float = 3.1
    # The logarithms of those factors must add up to this, over the scales of one dimension.
    least_evidence: float = 2.3
    # A space of d dimensions is flat only at resolutions above room · room_per_dimension^d.
    room: float = 1.1
    room_per_dimension: float = 2.3
    # The walk must get within this factor of that resolution.
    reach: float = 3.0
    # The coarsest flat scale may not exceed the value by more than this share of it, or of 2.
    most_rise: float = 0.22
    # A faint drop must be this many times any that shows fewer dimensions at a coarser flat scale.
    rival: float = 1.25
    # The most doubt in a reading that other scales contradict, or that took a second look.
    rival_doubt: float = 0.14
    # Points must multiply this fast on a line that looks thicker from close up.
    line_growth: float = 0.65
    # Points must multiply with the radius at least this fast, for each dimension.
    least_growth: float = 0.15
    # At some scale, no more than this share of the probes may plainly see another dimension.
    most_mixed: float = 0.32
    # The interval's half-width: a share of the value, and a multiple of the readings' doubt.
    least_error: float = 0.02
    doubt_error: float = 1.0


LATENT = LatentConstants()
