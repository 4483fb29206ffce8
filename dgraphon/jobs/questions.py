"""Questions put to a result afterwards, which read its graph again."""

from functools import partial
from typing import Any

import numpy as np

from dgraphon.common import Array
from dgraphon.errors import InputError
from dgraphon.execution.connect import executor_near
from dgraphon.inference.packing import PackingTest, Separation
from dgraphon.inference.packing_search import POOL, Search
from dgraphon.results.findings import BlockModel, Findings
from dgraphon.stages import cells
from dgraphon.stages.products import gram_block
from dgraphon.storage.graph import GraphStore

MAX_BLOCK_MODEL = 2048


def labels(findings: Findings, graph: GraphStore, client: Any, radius: float, at: Array) -> Array:
    """For the nodes at these positions, the place of the nearest centre in the cover."""
    centers, run = findings.centers(radius), executor_near(graph.folder, client)
    # The centres come along, as their norms are looked up among the nodes.
    asked = np.union1d(at, np.searchsorted(findings.nodes, centers))
    found = cells.nearest_centers(graph, run, findings.nodes[asked], findings.norms[asked], centers)
    return np.asarray(found[np.searchsorted(asked, at)])


def block_model(findings: Findings, graph: GraphStore, client: Any, radius: float) -> BlockModel:
    if graph.kind == "bipartite":
        raise InputError("No edge joins two nodes of one side, so its cells have no block model.")
    centers, nodes = findings.centers(radius), findings.nodes
    if len(centers) > MAX_BLOCK_MODEL:
        raise InputError(
            f"The cover at radius {radius} has {len(centers):,} cells, and a block model takes "
            f"up to {MAX_BLOCK_MODEL:,}. Choose a larger radius."
        )
    cell = labels(findings, graph, client, radius, np.arange(len(nodes)))
    sizes, run = np.bincount(cell, minlength=len(centers)), executor_near(graph.folder, client)
    edges = cells.count_cell_edges(graph, run, nodes, cell, len(sizes))
    with np.errstate(invalid="ignore"):
        return BlockModel(centers, sizes, edges / (np.outer(sizes, sizes) - np.diag(sizes)))


def lower_bounds(findings: Findings, graph: GraphStore) -> Array:
    levels = findings.thresholds(findings.radii)
    return cells.cover_lower_bounds(graph, findings.nodes, findings.norms, levels)


def certify_packing(
    findings: Findings,
    graph: GraphStore,
    k: int,
    radius: float,
    bound: str,
    alpha: float,
    rho: float | None,
) -> PackingTest:
    nodes, neighbors, rho = findings.nodes, findings.neighbors, rho or findings.options["rho"]
    largest = int(graph.degrees[nodes].max())
    separation = Separation(bound, graph.kind, findings.width, len(nodes), largest, alpha)
    gram = partial(gram_block, graph)
    search = Search(nodes, neighbors, findings.common_neighbors, separation, gram)
    centers = np.concatenate([findings.centers(at)[:POOL] for at in findings.grid[::-1]])
    radii = (rho * findings.radii).tolist()
    packings = search.packings(centers, radii, rho * radius)
    chosen = packings[rho * radius]
    return PackingTest(
        k=k,
        radius=radius,
        bound=bound,
        level=separation.level,
        reject=len(chosen) > k,
        packing_number=len(chosen),
        witnesses=findings.node_ids[np.stack([nodes[chosen], neighbors[chosen]], axis=1)],
        sample=len(nodes) if findings.is_sample else None,
        radii=findings.radii,
        packing_numbers=np.array([len(packings[at]) for at in radii]),
    )
