"""Two sides and directions, in every format that can hold them."""

import json

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp
import zarr

from dgraphon.errors import InputError

RNG = np.random.default_rng(0)
MATRICES = {
    "directed": (RNG.random((13, 13)) < 0.35) & ~np.eye(13, dtype=bool),
    "bipartite": RNG.random((14, 6)) < 0.5,
}
MATRICES["bipartite"][:, 0] = True


def frame(a):
    return pd.DataFrame(np.argwhere(a), columns=["from", "to"])


def named(a):
    columns = "n" if len(a) == a.shape[1] else "c"
    return pd.DataFrame(a * 1).rename(index="n{}".format, columns=(columns + "{}").format)


def pivot(a):
    table = pd.DataFrame(a * 2).rename(index=lambda k: 7 * k + 5, columns=lambda k: 7 * k + 5)
    return table.rename_axis(index="user", columns="item")


def lines(a, form, shift=0):
    return "".join(form.format(u + 1, v + 1 + shift) + "\n" for u, v in np.argwhere(a))


def network(a):
    if len(a) == a.shape[1]:
        return nx.from_numpy_array(a * 1, create_using=nx.DiGraph)
    return nx.bipartite.from_biadjacency_matrix(sp.csr_array(a * 1))


def pajek(a):
    if len(a) == a.shape[1]:
        return f"*Vertices {len(a)}\n*Arcs\n" + lines(a, "{} {}")
    return f"*Vertices {sum(a.shape)} {len(a)}\n*Edges\n" + lines(a, "{1} {0}", len(a))


def konect(a):
    return f"% {'asym' if len(a) == a.shape[1] else 'bip'} unweighted\n" + lines(a, "{} {}")


def dimacs(a):
    shift = 0 if len(a) == a.shape[1] else len(a)
    return f"p sp {shift + a.shape[1]} {a.sum()}\n" + lines(a, "a {} {} 1", shift)


WRITERS = {
    "a.csv": lambda p, a: frame(a).to_csv(p, index=False),
    "reversed.csv": lambda p, a: frame(a)[["to", "from"]].to_csv(p, index=False),
    "bare.txt": lambda p, a: p.write_text(lines(a, "{} {}")),
    "a.parquet": lambda p, a: frame(a).to_parquet(p),
    "a.xlsx": lambda p, a: frame(a).to_excel(p, index=False),
    "matrix.txt": lambda p, a: np.savetxt(p, a, fmt="%d"),
    "named.csv": lambda p, a: named(a).to_csv(p),
    "pivot.csv": lambda p, a: pivot(a).to_csv(p),
    "named.parquet": lambda p, a: named(a).to_parquet(p),
    "sparse.mtx": lambda p, a: scipy.io.mmwrite(p, sp.coo_array(a * 1)),
    "dense.mtx": lambda p, a: scipy.io.mmwrite(p, a * 1),
    "a.npy": lambda p, a: np.save(p, a),
    "fortran.npy": lambda p, a: np.save(p, np.asfortranarray(a)),
    "a.npz": lambda p, a: sp.save_npz(p, sp.csc_array(a)),
    "a.mat": lambda p, a: scipy.io.savemat(p, {"B": a * 1.0}),
    "a.zarr": lambda p, a: zarr.create_array(p, data=a, chunks=(5, 4)),
    "out.konect": lambda p, a: p.write_text(konect(a)),
    "a.net": lambda p, a: p.write_text(pajek(a)),
    "a.gr": lambda p, a: p.write_text(dimacs(a)),
    "a.graphml": lambda p, a: nx.write_graphml(network(a), p),
    "a.gexf": lambda p, a: nx.write_gexf(network(a), p),
    "a.gml": lambda p, a: nx.write_gml(network(a), p),
    "a.json": lambda p, a: p.write_text(json.dumps(nx.node_link_data(network(a), edges="links"))),
}
OBJECTS = {
    "numpy": np.asarray,
    "csr": sp.csr_array,
    "csc": sp.csc_array,
    "edge index": lambda a: np.argwhere(a).T,
    "frame": frame,
    "matrix frame": named,
    "pivot": pivot,
    "pivot in columns": lambda a: pivot(a).reset_index().rename_axis(columns=None),
    "networkx": network,
    "igraph": lambda a: igraph.Graph.from_networkx(network(a)),
}


@pytest.mark.parametrize("kind", MATRICES)
@pytest.mark.parametrize("name", [*WRITERS, *OBJECTS])
def test_every_source_gives_the_same_matrix(read, tmp_path, name, kind):
    matrix, source = MATRICES[kind], tmp_path / name
    if name in WRITERS:
        WRITERS[name](source, matrix)
    graph = read(source if name in WRITERS else OBJECTS[name](matrix), **{kind: True})
    assert (graph.store.kind, graph.store.n_edges) == (kind, matrix.sum())
    assert np.array_equal(graph.arcs, matrix)
    assert graph.info["dropped"] == []


@pytest.mark.parametrize("write", [konect, pajek])
def test_declared_sides_need_no_option(read_text, write):
    matrix = MATRICES["bipartite"]
    assert np.array_equal(read_text(write(matrix)).arcs, matrix)
    plain = read_text(write(matrix), bipartite=False).store
    assert (plain.kind, plain.n_nodes, plain.n_edges) == ("undirected", 20, matrix.sum())


def test_an_id_may_be_on_both_sides(read_text):
    graph = read_text("uid,iid\n1,1\n1,10\n2,10\n3,2\n", bipartite=True)
    assert (graph.ids, graph.store.n_left) == (["1", "2", "3", "1", "2", "10"], 3)
    assert graph.arcs.tolist() == [[1, 0, 1], [0, 0, 1], [0, 1, 0]]


def test_sides_are_found_from_a_connected_graph(read):
    assert read(nx.path_graph("abcde"), bipartite=True).ids == list("acebd")
    with pytest.raises(InputError, match="two nodes of one side"):
        read(nx.cycle_graph(5), bipartite=True)
    with pytest.raises(InputError, match="attribute 'bipartite'"):
        read(nx.Graph(["ab", "bc", "de"]), bipartite=True)


def test_an_undirected_edge_is_two_arcs(read_text):
    mixed = read_text("*Vertices 3\n*Edges\n1 2\n*Arcs\n3 2\n", directed=True)
    assert mixed.arcs.tolist() == [[0, 1, 0], [1, 0, 0], [0, 1, 0]]
    text = "%%MatrixMarket matrix coordinate pattern symmetric\n3 3 2\n2 1\n3 3\n"
    assert read_text(text, directed=True).arcs.tolist() == [[0, 1, 0], [1, 0, 0], [0, 0, 0]]
    assert read_text(text, bipartite=True).arcs.tolist() == [[0, 1, 0], [1, 0, 0], [0, 0, 1]]


@pytest.mark.parametrize(
    ("source", "option"),
    [
        (nx.DiGraph(["ab", "bc"]), "--directed"),
        (MATRICES["directed"], "--directed"),
        (pd.DataFrame({"from": list("ab"), "to": list("bc"), "Type": "Directed"}), "--directed"),
        (nx.path_graph(4), None),
        (np.triu(MATRICES["directed"]), None),
        (pd.DataFrame({"from": list("abc"), "to": list("bcd"), "km": [1, 2, 3]}), "--threshold"),
        (pd.DataFrame({"from": list("abc"), "to": list("bcd"), "weight": 5}), None),
        (pd.DataFrame({"plant": list("aabb"), "bee": list("xyyz")}), "--bipartite"),
        (network(MATRICES["bipartite"]), "--bipartite"),
    ],
)
def test_what_was_dropped_is_said_with_its_option(read, source, option):
    graph = read(source)
    assert graph.store.kind == "undirected"
    assert [option in notice for notice in graph.info["dropped"]] == [True] * bool(option)


def test_a_rectangle_names_the_option(read, read_text):
    counts = named(MATRICES["bipartite"]) * 3
    for source in (counts, counts.to_numpy(), sp.csr_array(counts)):
        with pytest.raises(InputError, match="--bipartite"):
            read(source)
    for text in (counts.to_csv(), counts[:6].to_csv(), counts.to_csv(index=False, header=False)):
        with pytest.raises(InputError, match="--bipartite"):
            read_text(text)
