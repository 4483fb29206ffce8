"""The tuned thresholds of a comparison. `python -m benchmarks.changes_refit` rewrites them."""

# Size and degrees: the standard errors beyond which a change is reported.
ALARM = 3.3
# The share of the nodes, from the lowest degree up, that are hubs.
HUB_SHARE = 0.05
# Standard errors at the worst of all degrees, and deviations by which growth blurs a degree.
SHAPE_ALARM = 4.5
SHAPE_BLUR = 2.5

# Ids: the standard deviations at which unequal degrees, or related groups, are believed.
SIGNIFICANT = 5.0
# Two draws from one stream of random numbers can share half their edges, and not their nodes.
MOST_LOST = 0.25
# The least that true ids carry over: of the degrees' variance, and of one contrast between groups.
LEAST_CARRIED = 0.4
LEAST_PHI = 0.25
# A mode that rises less than this above the noise may be the noise.
CLEAR_MARGIN = 0.15

# The log of the factor by which a mode's strength differs between draws: this, and that over √n.
STRENGTH_SLACK = 0.2
SMALL_GRAPH_SLACK = 3.0
# Edges between two cells must change by this share, with this much evidence beyond the search.
BLOCK_CHANGE = 0.4
BLOCK_EVIDENCE = 8.0
# Two cells are one group if their difference has shrunk to this share, from this much evidence.
LIKENESS = 0.15
CLEAR_DIFFERENCE = 50.0
# The same for each of their nodes, where the cells were fitted to one run and so flatter it.
FITTED_DIFFERENCE = 2.3
# The log of a factor within which a number of edges has stayed as it was.
STEADY = 0.25
# Minus the log of the chance that a newcomer has so many edges to other newcomers by luck.
CLANNISH = 6.9
# The share of a group that must be new or gone, for it to be called so in part.
PARTLY = 0.25

# A node with fewer edges than this can move them all, and a fresh draw would too often do the same.
TELLING_DEGREE = 5.0
# From this many times the variance of a fresh draw, finding nobody is no reassurance.
WIDE_SPREAD = 2.0

# A latent dimension lies near a whole number, and a smaller step is the same one.
LEAST_LATENT_STEP = 0.5

# A covering curve may slide by so many steps of the grid, rise by a share, and rise further by so
# many deviations of a Poisson count. In an unresolved graph, counts follow a few extreme nodes.
RESOLVED_STEPS = 0.5
RESOLVED_RISE = 0.1
RESOLVED_DEVIATIONS = 2.0
UNRESOLVED_STEPS = 1.0
UNRESOLVED_RISE = 0.3
UNRESOLVED_DEVIATIONS = 3.5
# The steps by which the radius at which blocks become one may move.
BLOCK_END_STEPS = 2.5

# The thresholds below act while the edges are read, so each trial of them is slower.

# A mode that falls less than this short of the noise may be a group, which the other run can tell.
FAINT_MARGIN = 0.07
# From a few hubs, a smaller excess of variance is not to be believed.
CLEAR_HUB_SPREAD = 2.5
# The part of the false discovery rate that goes to changes other than moves.
OTHER_CHANGES = 0.15
# A changed edge has two ends. It is put down to one alone if that changed this many times more.
BLAME = 3.0
# A ring's typical member gains so many edges to the others, and to this share of them. Less than
# that comes of edges that arrive in small cliques, as those of a paper's authors do.
RING_GAIN = 6.0
RING_DENSITY = 0.05
