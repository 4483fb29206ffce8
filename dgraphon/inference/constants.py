"""Every number that shapes the dimension, its interval and the verdict.

`python benchmarks/calibrate.py` refits the first group on simulated graphs and rewrites it here.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Constants:
    """The departures are those of the log of a ladder's step from its power law.

    A `bias` is their mean over graphons and a `spread` their standard deviation, per unit of a
    feature of `ladders.Steps`.
    """

    # Fitted.
    bias_share: float = -0.429
    bias_edge: float = 0.274
    bias_saturation: float = -0.203
    bias_blur: float = -0.048
    spread_extent: float = 1.145
    spread_reach: float = 0.356
    spread_saturation: float = 0.437
    scatter_reach: float = 1.016  # unlike a spread, independent from step to step
    scatter_blur: float = 0.462
    ripple_penalty: float = 2.64  # the log prior odds against each larger size of ripple
    exact_odds: float = 6.471  # the log prior odds that W is 0 or 1
    error_unseen: float = 0.3  # times the root of the share of nodes within the finest scale
    interval_width: float = 2.071  # in errors
    # End of fitted.

    # When a value is given.
    min_nodes: int = 200
    error_floor: float = 0.012  # errors are of log dimension; this one is added to all
    error_few: float = 25.0  # and this one over the number of nodes
    min_range: float = 20.0  # the diameter, in units of the noise
    max_error: float = 0.125
    max_dissent: float = 1.25  # the ratio of the two readings
    max_crowding: float = 1.25  # the dimension of the emptiest places over that of the whole,
    min_unevenness: float = 0.22  # where the density varies by this much
    max_uneven_error: float = 0.075  # there, a rougher fit could hide such a difference
    lumpy_unevenness: float = 0.6  # from here up the emptiest places cannot be read
    line_directions: float = 1.25  # the most that the angles of a line show
    dimensions_per_doubling: float = 0.75  # s nodes show dimensions up to this times log2(s)
    # When "at least" is given, and the share of the reading that it names.
    max_bound_error: float = 0.35
    bound_share: float = 0.8
    min_bound: float = 2.0  # noise alone can look like less
    noise_floor: float = 2.0  # in standard deviations of D

    # Which steps are fitted.
    max_reach: float = 0.8
    max_share: float = 0.4
    min_signal: float = 0.5  # the rise over an octave of ranks, in units of the noise
    clear_signal: float = 4.0  # from here up, angles are not noise
    min_rise: float = 1.5  # the factor by which the direct ladder must grow
    max_span: float = 3.0  # a probe counts at most as one with this multiple of the median span
    direction_margin: float = 1.2  # an eigenvalue counts from this multiple of the noise's largest
    detail_errors: float = 4.0  # and what the directions leave out, from so many standard errors
    sharp_detail: float = 0.25  # the share of a step that they leave out, where W has a jump
    sharp_level: float = 0.95  # the share of its edges that a node then shares with its nearest
    sharp_slack: float = 0.25  # by so many directions a jump can skew the angles
    min_held: float = 0.5  # the share of a norm that the directions must hold, to be of use

    # Parts differ from this ratio of dimensions and this many errors. Parts that touch need more,
    # as the edge of one space already looks simpler than its middle.
    apart_ratio: float = 1.3
    apart_errors: float = 1.8
    touching_ratio: float = 1.6
    touching_errors: float = 4.0
    border_error: float = 0.04  # regions straddle the border between the parts
    max_overlap: float = 0.03  # the cosine between parts that lie apart

    # Blocks.
    min_block: int = 4  # nodes in the median block, and edges by which two blocks differ
    sure_block: int = 8  # so many like nodes are a block, however large the others
    max_strays: float = 0.05  # a share of the nodes
    max_stray_edges: float = 0.15  # a share of those of a block of near twins
    max_between: float = 0.05  # the share of a block in the middle third towards another
    min_drop: float = 1.3  # of the covering distance, at a count that is worth testing
    test_errors: float = 5.0  # the standard errors from which a node or a variance is unusual
    test_margin: float = 1.1  # the factor by which noise may exceed its model


CONSTANTS = Constants()
