"""The tables of docs/latent.md, on graphs that were kept out of the tuning.

    python benchmarks/accuracy.py latent_spaces latent_small latent_others latent_cost
    python benchmarks/accuracy.py latent_networks latent_groups

The last two need public networks in the folder $DGRAPHON_NETWORKS, under `geometry/` and
`graphs/`. DADApy pins an old NumPy, so $DADAPY_PYTHON names a Python that has it.
"""

import functools
import io
import os
import random
import subprocess
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse as sp
from latent_suite import HELD_OUT, small_with_hubs
from page import table

import dgraphon as dg
from dgraphon.jobs.questions import on_threads
from dgraphon.jobs.structure import find_structure

PAGE = Path(__file__).parents[1] / "docs" / "latent.md"
NETWORKS = {
    "mesh2d-4elt": 2,
    "mesh3d-wing": 3,
    "county-adjacency": 2,
    "openflights": 2,
    "coil20-knn6": 1,
}
SEEDS = range(5)
GRIDE = """
import io, sys, numpy as np
from dadapy import Data
data = Data(np.load(io.BytesIO(sys.stdin.buffer.read())), verbose=False)
print(*data.return_id_scaling_gride(range_max=256)[0])
"""


def search(source, seed=0):
    """The stage alone, as the exact ones add nothing here."""
    store = dg.open_graph(source).store
    return on_threads(store, partial(find_structure, side=store.side(None), seed=seed))


@functools.cache
def found(case):
    structure = search(case.graph())
    return structure.latent, structure.n_groups


def by_family(cases):
    families = {}
    for case in cases:
        families.setdefault(case.family, []).append(case)
    return [*families.items(), ("**All**", cases)]


def latent_spaces():
    rows = []
    for family, cases in by_family([c for c in HELD_OUT if (c.dimension or 5) < 5]):
        resolved = [(c.dimension, latent) for c in cases if (latent := found(c)[0]).value]
        errors = [abs(latent.value / truth - 1) for truth, latent in resolved]
        held = sum(latent.low <= truth <= latent.high for truth, latent in resolved)
        share = f"{len(resolved)} of {len(cases)}"
        rows.append([family, share, f"{np.mean(errors):.1%}", f"{max(errors):.0%}", held])
    high = [(c.dimension, found(c)[0]) for c in HELD_OUT if (c.dimension or 0) >= 5]
    right = sum(bool(x.value) and abs(x.value / d - 1) < 0.1 for d, x in high)
    bounded = sum(not x.value and (x.low or np.inf) <= d for d, x in high)
    silent = sum(x.low is None for _, x in high)
    return table(["Family", "Resolved", "Mean error", "Worst", "Intervals that hold"], rows) + (
        f"\n\nOf {len(high)} spaces of 5 to 12 dimensions, {right} are right within 10%, {bounded} "
        f'get a true "at least", {silent} get neither, and {len(high) - right - bounded - silent} '
        "are wrong."
    )


def latent_small():
    cases = small_with_hubs(seed=100)
    given = [(c.dimension, latent) for c in cases if (latent := found(c)[0]).value]
    held = sum(latent.low <= truth <= latent.high for truth, latent in given)
    far_off = sum(abs(latent.value / truth - 1) > 0.25 for truth, latent in given)
    return (
        f"Of {len(cases)} spaces with large hubs and only 1,000 to 5,000 nodes, {len(given)} are "
        f"resolved.\n{held} of those intervals hold, and {far_off} are off by over a quarter."
    )


def latent_others():
    rows = []
    for family, cases in by_family([c for c in HELD_OUT if not c.dimension]):
        counted = [found(c)[1] == c.groups for c in cases if c.groups]
        resolved = sum(found(c)[0].verdict == "resolved" for c in cases)
        rows.append(
            [family, len(cases), resolved, f"{sum(counted)} of {len(counted)}" * bool(counted)]
        )
    return table(["Family", "Graphs", "Wrongly resolved", "Right count of groups"], rows)


def public(*path):
    return Path(os.environ["DGRAPHON_NETWORKS"], *path)


def gride(a):
    """DADApy's Gride on the 31 slowest modes of the walk, from each node's 2 to 256 nearest."""
    from scipy.sparse.linalg import eigsh

    scale = sp.diags_array(a.sum(axis=1) ** -0.5)
    modes = eigsh((scale @ a @ scale).tocsc(), 32, sigma=1.0001, v0=np.ones(a.shape[0]))[1]
    points = np.unique((scale @ modes[:, :-1]).round(12), axis=0)
    np.save(data := io.BytesIO(), points / points.std())
    command = [os.environ["DADAPY_PYTHON"], "-c", GRIDE]
    done = subprocess.run(command, input=data.getvalue(), capture_output=True, check=True)
    return np.array(done.stdout.splitlines()[-1].split(), float)


def latent_networks():
    rows, errors = [], []
    for name, truth in NETWORKS.items():
        pairs = np.loadtxt(public("geometry", f"{name}.edges.gz"), usecols=(0, 1), dtype=int)
        graph = dg.open_graph(sp.coo_array((np.ones(len(pairs)), pairs.T), (pairs.max() + 1,) * 2))
        first, *others = (search(graph, seed).latent for seed in SEEDS)
        theirs = gride(graph.to_scipy().astype(float))
        errors.append(np.abs(np.array([first.value or np.nan, np.median(theirs)]) / truth - 1))
        ours = f"{first.value:.2f} ({first.low:.2f} to {first.high:.2f})" if first.value else "–"
        steady = f"{sum(x.verdict == 'resolved' for x in (first, *others))} of {len(SEEDS)}"
        spread = f"{np.median(theirs):.2f} ({theirs.min():.2f} to {theirs.max():.2f})"
        rows.append([name, truth, ours, steady, spread])
    ours, theirs = np.mean(errors, axis=0)
    rows.append(["**Mean error**", "", f"{ours:.1%}", "", f"{theirs:.1%}"])
    return table(["Network", "Truth", "dgraphon", "Seeds resolved", "DADApy, over scales"], rows)


def labelled_networks():
    """(name, graph, each node's published label)."""
    import igraph

    school = dg.open_graph(public("graphs", "primaryschool.csv.gz"), columns=(2, 3))
    classes = pd.read_csv(public("graphs", "primaryschool_metadata.txt"), sep="\t", header=None)
    yield "primaryschool", school, classes.set_index(0)[1][school.node_ids.astype(int)].to_numpy()
    blogs = igraph.read(str(public("graphs", "polblogs.gml")))
    blogs = blogs.subgraph(blogs.vs.select(_degree_gt=0))
    yield "polblogs", dg.open_graph(blogs.get_adjacency_sparse()), np.array(blogs.vs["value"])
    cells = np.loadtxt(public("graphs", "left_cell_labels.csv"), dtype=str)
    yield "left_adjacency", dg.open_graph(public("graphs", "left_adjacency.csv")), cells
    pages = dg.open_graph(public("graphs", "facebook_edges.csv"))
    kinds = pd.read_csv(public("graphs", "facebook_target.csv"), index_col="id")["page_type"]
    yield "facebook_edges", pages, kinds[pages.node_ids.astype(int)].to_numpy()


def spectral_clustering(a, k, seed):
    """Regularised as by Qin and Rohe, without which it finds only dangling ends."""
    from scipy.sparse.linalg import eigsh
    from sklearn.cluster import KMeans

    degrees = np.ravel(a.sum(axis=1))
    scale = sp.diags_array((degrees + degrees.mean()) ** -0.5)
    rows = eigsh(scale @ a @ scale, k, which="LA", v0=np.ones(len(degrees)))[1]
    rows /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
    return KMeans(k, n_init=10, random_state=seed).fit_predict(rows)


def latent_groups():
    import igraph
    from sklearn.metrics import adjusted_rand_score

    names, scores = [], []
    for name, graph, truth in labelled_networks():
        k, a, found = len(set(truth)), sp.csr_matrix(graph.to_scipy(), dtype=float), []
        for seed in SEEDS:
            random.seed(seed)
            leiden = igraph.Graph(len(truth), np.transpose(sp.triu(a).nonzero()))
            labels = (
                dg.analyze(graph, seed=seed, sample=100, progress=False).groups(k),
                leiden.community_leiden("modularity").membership,
                spectral_clustering(a, k, seed),
            )
            found.append([adjusted_rand_score(truth, each) for each in labels])
        names.append(name)
        scores.append(np.mean(found, axis=0))
    lines = zip([*names, "**Mean**"], [*scores, np.mean(scores, axis=0)], strict=True)
    rows = [[name, *(f"{score:.3f}" for score in line)] for name, line in lines]
    return table(["Network", "dgraphon", "Leiden", "Spectral clustering"], rows)


def latent_cost():
    import cpuinfo

    rows = []
    for model, parameters in (("geometric", {"latent_dim": 2}), ("blocks", {"blocks": 5})):
        dg.analyze(dg.sample_graph(model, 2500, **parameters))  # loads the kernels
        seconds = dg.analyze(dg.sample_graph(model, 20_000, **parameters)).provenance["seconds"]
        own, rest = seconds["structure"], seconds["total"] - seconds["structure"]
        rows.append([model, f"{own:.2f}", f"{rest:.1f}", f"{own / rest:.0%}"])
    cpu = cpuinfo.get_cpu_info()
    wide = "with" if "avx512f" in cpu["flags"] else "without"
    return table(["Model", "This stage, s", "The rest, s", "Added"], rows) + (
        f"\n\nOn {os.cpu_count()} cores of an {cpu['brand_raw']}, {wide} AVX-512."
    )


# Those that need the public networks come last.
SECTIONS = [latent_spaces, latent_small, latent_others, latent_cost, latent_networks, latent_groups]
