"""Every number that shapes the dimension, its interval and the verdict.

`python benchmarks/calibrate.py` fits the first group on simulated graphs and rewrites it here.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Constants:
    """Errors are standard errors of the log of the dimension."""

    # Departures of the log of a ladder's step from its power law, per unit of a feature of
    # `ladders.Steps`. A bias is their mean over graphons, and a spread their standard deviation.
    bias_boundary: float = 1.987
    bias_scarcity: float = 18.577
    spread_boundary: float = 2.175
    spread_saturation: float = 0.614
    scatter_reach: float = 1.908  # unlike a spread, independent from step to step
    scatter_noise: float = 2.091
    drift: float = 0.068  # a share of the power
    bend_penalty: float = 2.387  # the log prior odds against each larger size of bend
    exact_odds: float = 4.242  # the log prior odds that W is 0 or 1
    min_signal: float = 0.5  # of a smoothed step that is fitted
    min_growth: float = 3.0  # of a direct ladder that is fitted

    # Doubts.
    weight_angles: float = 0.439  # the second reading's share in the log of the value
    error_angles: float = 0.106  # of the second reading
    error_fraction: float = 5.781  # in errors of the fit, per unit of the directions' fraction
    error_dissent: float = 1.959  # per unit of the log ratio of the two readings, beyond that
    error_crowding: float = 0.75  # per unit of unevenness, in a flat space
    sharp_level: float = 0.94  # from this `Part.sharpness` up, W has a jump
    line_directions: float = 1.5  # angles that show fewer directions show a line

    # The verdict.
    interval_width: float = 1.915  # in errors
    parts_errors: float = 1.5  # by so many errors, parts must differ beyond `max_miss`

    # Blocks.
    min_drop: float = 1.5  # of the covering distance, at a count that is worth testing
    max_between: float = 0.05  # the share of a block in the middle third towards another
    max_stray_edges: float = 0.15  # a share of those of near twins
    # End of fitted.

    # Definitions: these say what the words of a verdict mean, so no data can fit them.
    min_nodes: int = 200  # that a dimension takes
    dimensions_per_doubling: float = 0.7  # s nodes are too few beyond this times log2(s)
    max_error: float = 0.1  # of a value that is worth giving
    min_bound: float = 2.0  # the least "at least" worth saying
    max_miss: float = 1.25  # two dimensions agree within this factor
    noise_floor: float = 2.0  # in standard deviations of D
    test_errors: float = 5.0  # a finding is beyond chance from so many standard errors,
    test_margin: float = 1.1  # or from this multiple of the most that noise gives
    min_block: int = 4  # nodes in the median node's block, and edges by which two blocks differ
    sure_block: int = 8  # so many like nodes are a block, however large the others
    max_strays: float = 0.05  # a share of the nodes


CONSTANTS = Constants()
