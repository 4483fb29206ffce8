"""Makes the stores beside this file: `PYTHONPATH=. python tests/storage/format-2/make.py`.

Once a release has written format 2, never make them again: they then stand for users' data.
"""

import contextlib
import json
import shutil
import tempfile
from pathlib import Path

import pandas as pd

import dgraphon as dg
from tests.support.graphs import planted, stored

HERE = Path(__file__).absolute().parent
KINDS = [[0.1, 0.8], [0.1, 0.1]]


def make() -> dict:
    dense = dg.sample_graph("blocks", 200, blocks=2, store="graph-bits")
    ring = [(f"node {k:03}", f"node {(k + step) % 300:03}") for k in range(300) for step in (1, 2)]
    sparse = dg.open_graph(pd.DataFrame(ring, columns=["source", "target"]), store="graph-lists")
    sides = stored("graph-bipartite", "bipartite", planted("bipartite", 40, 60, KINDS))
    arcs = stored("graph-directed", "directed", planted("directed", 50, 50, KINDS))
    results = {
        "run": dg.analyze(dense.to_scipy(), output="run", null=True, max_dimension=2),
        "run-sample": dg.analyze(sparse, output="run-sample", sample=50, radii=[0.1, 0.2]),
        "run-bipartite": dg.analyze(sides, output="run-bipartite", side="right"),
        "run-directed": dg.analyze(arcs, output="run-directed"),
    }
    return {
        name: {
            "radii": result.radii.tolist(),
            "covering_numbers": result.covering_numbers.tolist(),
            "neighbors": result.neighbors.tolist(),
            "verdict": result.dimension.verdict,
            "blocks": result.blocks,
            "structure": [result.latent.verdict, result.groups().tolist()],
            "labels": result.labels(result.radii[-2]).tolist(),
            "distances": result.distances(result.nodes[:3], result.nodes[-3:]).tolist(),
        }
        for name, result in results.items()
    }


# Made elsewhere and then moved, so the runs must find their graphs by relative paths.
with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    (HERE / "facts.json").write_text(json.dumps(make()) + "\n")
    for store in Path().iterdir():
        shutil.rmtree(HERE / store.name, ignore_errors=True)
        shutil.move(store, HERE)
