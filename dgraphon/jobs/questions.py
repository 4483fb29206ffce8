"""Questions put to a result afterwards, which read its graph again."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numpy as np

from dgraphon.common import Array
from dgraphon.errors import InputError, whole
from dgraphon.execution.connect import executor_near
from dgraphon.execution.runner import Runner
from dgraphon.execution.threads import Threads
from dgraphon.execution.workspace import open_workspace
from dgraphon.inference.groups import by_size
from dgraphon.inference.packing import PackingTest, Separation
from dgraphon.inference.packing_search import POOL, Search
from dgraphon.jobs.structure import UNTILED, divide, find_structure
from dgraphon.planning.structure import WIDE
from dgraphon.results.findings import BlockModel, Findings
from dgraphon.results.structure import Structure
from dgraphon.stages import cells
from dgraphon.stages.products import gram_block
from dgraphon.stages.structure.groups import can_refine, refine_groups
from dgraphon.stages.structure.matrix import write_matrix
from dgraphon.storage.disk import explained_failures
from dgraphon.storage.graph import GraphStore

T = TypeVar("T")
MAX_BLOCK_MODEL = 2048
# Merging groups compares every pair of them, and so does each pass of refining.
MAX_GROUPS = 256


def on_threads(graph: GraphStore, work: Callable[[Runner], T]) -> T:
    """Stages that need scratch. The run's own has gone, and workers may not see a temporary one."""
    with explained_failures(), open_workspace(None, None, graph, Threads()) as workspace:
        runner = workspace.runner("question", None, graph, UNTILED)
        return runner.repairing(partial(work, runner))


def structure(findings: Findings, graph: GraphStore, dimensions: int = 0) -> Structure:
    """What a new analysis would find, with so many coordinates."""
    if dimensions > WIDE:
        raise InputError(f"dimensions must be at most {WIDE}, not {dimensions}.")
    side, seed = findings.side, findings.options["seed"]
    return on_threads(graph, partial(find_structure, side=side, seed=seed, dimensions=dimensions))


def groups(findings: Findings, found: Structure, k: int, graph: Callable[[], GraphStore]) -> Array:
    """Labels for another number of groups than the one found. `graph` is opened only if needed."""
    most = max(1, min(MAX_GROUPS, len(np.unique(found.landmarks, axis=0))))
    if whole("k", k, 1) > most:
        raise InputError(f"k must be at most {most} for this graph, not {k}.")
    if k in (1, found.n_groups):
        return np.minimum(found.groups, k - 1).astype(np.int64)
    if found.by_regions or not can_refine(findings.n_nodes, 2 * findings.n_edges):
        return divide(found.landmarks, found.nearest_landmarks, k)
    fewer = k < found.n_groups
    start = found.groups if fewer else divide(found.landmarks, found.nearest_landmarks, k)

    def refine(runner: Runner) -> Array:
        return refine_groups(runner, write_matrix(runner, findings.side)[0], start, k)

    return by_size(on_threads(graph(), refine))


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


def lower_bounds(findings: Findings, graph: GraphStore, client: Any) -> Array:
    levels, run = findings.thresholds(findings.radii), executor_near(graph.folder, client)
    return cells.cover_lower_bounds(graph, findings.nodes, findings.norms, levels, run)


def certify_packing(
    findings: Findings,
    graph: GraphStore,
    client: Any,
    k: int,
    radius: float,
    bound: str,
    alpha: float,
    rho: float | None,
) -> PackingTest:
    nodes, neighbors, rho = findings.nodes, findings.neighbors, rho or findings.options["rho"]
    largest = int(graph.degrees[nodes].max())
    separation = Separation(bound, graph.kind, findings.width, len(nodes), largest, alpha)
    gram = partial(gram_block, graph, run=executor_near(graph.folder, client))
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
