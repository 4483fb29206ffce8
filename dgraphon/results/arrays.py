"""The one declaration of a result's arrays. Storage, xarray, JSON and tables follow from it.

To add one, declare it here, and return it from `jobs/analysis.py`. Older runs simply lack it.
"""

from dataclasses import dataclass

RADIUS = "radius"
# The analysed nodes; and all nodes of the analysed side, which is the same axis unless sampled.
NODE, SIDE_NODE = "node", "side_node"


@dataclass(frozen=True)
class Declared:
    axes: tuple[str, ...]
    meaning: str
    dtype: str = "int64"
    column: str | None = None  # its name in the table of nodes, or of the curve
    holds_nodes: bool = False  # the values are nodes' indices, which a table shows as ids
    in_json: bool = False


ARRAYS = {
    "radii": Declared((RADIUS,), "The radii of the curve", "float64", "radius", in_json=True),
    "covering_numbers": Declared(
        (RADIUS,), "Balls in the greedy cover", column="covering_number", in_json=True
    ),
    "ratios": Declared(
        (RADIUS,), "The paper's log N / -log radius", "float64", "ratio", in_json=True
    ),
    "above_noise_floor": Declared(
        (RADIUS,), "Whether distances this long are more than noise", "bool", "above_noise_floor"
    ),
    "null_covering_numbers": Declared(
        (RADIUS,), "Balls for the null model", column="null_covering_number", in_json=True
    ),
    "grid": Declared(("grid",), "The default radii, from which the verdict comes", "float64"),
    "grid_covering_numbers": Declared(("grid",), "Balls in the greedy cover"),
    "thresholds": Declared(("cover",), "The integer bound on D of each cover"),
    "center_starts": Declared(("cover_edge",), "Where each cover starts in centers, then the end"),
    "centers": Declared(("pick",), "Each cover's centres, in the order picked", holds_nodes=True),
    "nodes": Declared((NODE,), "The node's index in the graph", column="id", holds_nodes=True),
    "neighbors": Declared(
        (NODE,), "The index of its nearest neighbour", column="neighbor", holds_nodes=True
    ),
    "commons": Declared((NODE,), "The neighbours that it shares with its nearest"),
    "norms": Declared((NODE,), "The same, after the hub guard"),
    "groups": Declared((SIDE_NODE,), "The node's group, or -1 if it has no edge", "int32", "group"),
    "embedding": Declared((SIDE_NODE, "coordinate"), "Its place on the map", "float32", "x"),
    "nearest_landmarks": Declared((SIDE_NODE,), "The landmark most like it, or -1", "int16"),
    "strengths": Declared(("mode",), "Each mode, over the largest that chance gives", "float64"),
    "landmarks": Declared(
        ("landmark", "feature"), "Points from which any number of groups is formed", "float32"
    ),
}
