"""How the stores beside this file were made. Never make them again: they stand for users' data."""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd

import dgraphon as dg

os.chdir(Path(__file__).parent)
dense = dg.sample_graph("blocks", 200, blocks=2, store="graph-bits")
ring = [(f"node {k:03}", f"node {(k + step) % 300:03}") for k in range(300) for step in (1, 2)]
sparse = dg.open_graph(pd.DataFrame(ring, columns=["source", "target"]), store="graph-lists")
rows = dense.store.bits(dense.node_ids).view(np.uint8)
matrix = np.unpackbits(rows, axis=1, count=dense.n_nodes, bitorder="little")
results = {
    "run": dg.analyze(matrix, output="run", null=True, max_dimension=2),
    "run-sample": dg.analyze(pd.DataFrame(ring), output="run-sample", sample=50, radii=[0.1, 0.2]),
}
facts = {
    name: {
        "radii": result.radii.tolist(),
        "covering_numbers": result.covering_numbers.tolist(),
        "neighbors": result.neighbors.tolist(),
        "verdict": result.dimension.verdict,
        "blocks": result.blocks,
        "labels": result.labels(result.radii[-2]).tolist(),
        "distances": result.distances(result.nodes[:3], result.nodes[-3:]).tolist(),
    }
    for name, result in results.items()
}
Path("facts.json").write_text(json.dumps(facts) + "\n")
