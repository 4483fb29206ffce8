"""One graph in every format, and what is particular to each."""

import bz2
import gzip
import json
import lzma
import sys
import zipfile

import dask.array as da
import dask.dataframe as dd
import h5py
import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.io
import scipy.sparse as sp
import zarr

from dgraphon.errors import InputError, ResourceError
from dgraphon.readers.text import blocks

N = 23
UPPER = np.triu(np.random.default_rng(0).random((N, N)) < 0.3, 1)
A = (UPPER | UPPER.T).astype(int)
PAIRS = np.argwhere(UPPER)
FRAME = pd.DataFrame(PAIRS, columns=["source", "target"])
CSV = FRAME.to_csv(index=False).encode()
NAMES = [f"node {k}" for k in range(N)]
WORDS = ["from", "to", *NAMES[2:]]
NAMED = pd.DataFrame(A, NAMES, NAMES)
GRAPH = nx.from_numpy_array(A)
CSR, CSR_PARTS = sp.csr_array(A), ("data", "indices", "indptr", "shape")
D3 = {
    "nodes": [{"name": name} for name in NAMES],
    "links": [{"source": u, "target": v, "value": 2} for u, v in PAIRS.tolist()],
}


def lines(form, shift=0):
    return "".join(form.format(u, v) + "\n" for u, v in PAIRS + shift)


def metis(code, form, lead):
    rows = (lead + " ".join(map(form.format, np.flatnonzero(row) + 1)) for row in A)
    return f"% a comment\n{N} {len(PAIRS)} {code}\n" + "\n".join(rows) + "\n"


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def write_new_mat(path, matrix):
    """The layout of MATLAB's -v7.3: HDF5 after a header of 512 bytes."""
    with h5py.File(path, "w", userblock_size=512) as file:
        if sp.issparse(matrix):
            group = file.create_group("W")
            group.attrs["MATLAB_sparse"] = matrix.shape[0]
            group.update({"data": matrix.data, "ir": matrix.indices, "jc": matrix.indptr})
        else:
            file["W"] = matrix.T
    with open(path, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


WRITERS = {
    "a.csv": lambda p: p.write_bytes(CSV),
    "a.csv.gz": lambda p: p.write_bytes(gzip.compress(CSV[:50]) + gzip.compress(CSV[50:])),
    "a.csv.bz2": lambda p: p.write_bytes(bz2.compress(CSV)),
    "a.csv.xz": lambda p: p.write_bytes(lzma.compress(CSV)),
    "a.csv.zst": lambda p: p.write_bytes(pa.compress(CSV, "zstd", asbytes=True)),
    "a [1].edgelist": lambda p: nx.write_edgelist(GRAPH, p),
    "savetxt-edges.txt": lambda p: np.savetxt(p, PAIRS, fmt="%d"),
    "snap.txt": lambda p: p.write_text(f"# Nodes: {N} Edges: {len(PAIRS)}\n" + lines("{}\t{}")),
    "out.konect": lambda p: p.write_text("% sym unweighted\n" + lines("{} {}\t1 99", 1)),
    "a.col": lambda p: p.write_text(f'c "x\np edge {N} {len(PAIRS)}\n' + lines("e {} {}", 1)),
    "arcs.gr": lambda p: p.write_text(f"p sp {N} {len(PAIRS)}\nn 1 s\n" + lines("a {} {} 5", 1)),
    "sparse.mtx": lambda p: scipy.io.mmwrite(p, sp.coo_array(A)),
    "general.mtx": lambda p: scipy.io.mmwrite(p, sp.coo_array(UPPER * 0.5)),
    "dense.mtx": lambda p: scipy.io.mmwrite(p, A),
    "dense-general.mtx": lambda p: scipy.io.mmwrite(p, UPPER * 1.0),
    "a.parquet": lambda p: FRAME.to_parquet(p, row_group_size=7),
    "text.parquet": lambda p: FRAME.astype(str).astype("category").to_parquet(p),
    "floats.parquet": lambda p: FRAME.astype(float).to_parquet(p),
    "matrix.parquet": lambda p: NAMED.to_parquet(p),
    "parquet-parts": lambda p: dd.from_pandas(FRAME, npartitions=3).to_parquet(p),
    "csv-parts": lambda p: dd.from_pandas(FRAME, npartitions=3).to_csv(p, index=False),
    "savetxt.txt": lambda p: np.savetxt(p, A),
    "named.csv": lambda p: NAMED.to_csv(p),
    "cornered.csv": lambda p: NAMED.to_csv(p, index_label="name", sep=";"),
    "cornerless.txt": lambda p: NAMED.to_csv(p, index_label=False, sep=" "),
    "column-names.csv": lambda p: NAMED.to_csv(p, index=False),
    "row-names.csv": lambda p: NAMED.to_csv(p, header=False),
    "numbered.csv": lambda p: pd.DataFrame(A).to_csv(p),
    "numbered-cornered.csv": lambda p: pd.DataFrame(A).to_csv(p, index_label="id"),
    "words.csv": lambda p: pd.DataFrame(A, WORDS, WORDS).to_csv(p),
    "quoted.csv": lambda p: NAMED.to_csv(p, quoting=2),
    "numbered-columns.csv": lambda p: pd.DataFrame(A).to_csv(p, index=False),
    "rows-reversed.csv": lambda p: NAMED[::-1].to_csv(p),
    "truth.csv": lambda p: NAMED.astype(bool).to_csv(p),
    "a.npy": lambda p: np.save(p, A.astype(">f4")),
    "fortran.npy": lambda p: np.save(p, np.asfortranarray(UPPER)),
    "dense.npz": lambda p: np.savez_compressed(p, labels=np.arange(N), adjacency=A),
    "sparse.npz": lambda p: sp.save_npz(p, sp.csc_array(A)),
    "2.zarr": lambda p: zarr.create_array(p, data=A, chunks=(5, 9), zarr_format=2, order="F"),
    "3.zarr": lambda p: zarr.create_array(p, data=A, chunks=(4, 4), shards=(8, 8)),
    "group.zarr": lambda p: zarr.create_group(p).create_array("adjacency", data=A),
    "a.graphml": lambda p: nx.write_graphml(GRAPH, p),
    "a.gml.gz": lambda p: nx.write_gml(GRAPH, p),
    "a.net": lambda p: nx.write_pajek(GRAPH, p),
    "titled.net": lambda p: p.write_text('A "title\n\n' + "\n".join(nx.generate_pajek(GRAPH))),
    "a.gexf": lambda p: nx.write_gexf(GRAPH, p),
    "a.json": lambda p: p.write_text(json.dumps(nx.node_link_data(GRAPH, edges="edges"), indent=1)),
    "d3.json": lambda p: p.write_text(json.dumps(D3)),
    "misnamed.csv": lambda p: p.write_bytes(gzip.compress(CSV)),
    "a.csv.zip": lambda p: zipped(p, {"d/a.csv": CSV, "README.md": "Hi", "__MACOSX/._a": "x"}),
    "a.xlsx": lambda p: FRAME.to_excel(p, startrow=2),
    "matrix.xlsx": lambda p: NAMED.to_excel(p),
    "dense.mat": lambda p: scipy.io.savemat(p, {"A": A, "labels": np.ones((N, 2))}),
    "suite.mat": lambda p: scipy.io.savemat(p, {"Problem": {"A": sp.csc_array(A), "id": 7}}),
    "hdf5.mat": lambda p: write_new_mat(p, UPPER * 1.0),
    "hdf5-sparse.mat": lambda p: write_new_mat(p, sp.csc_array(UPPER * 1.0)),
    "index.npy": lambda p: np.save(p, PAIRS.T.copy()),
    "index.npz": lambda p: np.savez(p, x=np.eye(N), edge_index=PAIRS.T),
    "named.npz": lambda p: np.savez(p, features=np.eye(N), adj=A),
    "parts.npz": lambda p: np.savez(p, **{f"adj_{x}": getattr(CSR, x) for x in CSR_PARTS}),
    "rows-numbered.csv": lambda p: NAMED.set_axis(range(1, N + 1)).to_csv(p, quoting=2),
    "rewritten.csv": lambda p: NAMED.rename(columns=lambda x: x.replace(" ", ".")).to_csv(p),
    "no-diagonal.csv": lambda p: NAMED.mask(np.eye(N, dtype=bool)).to_csv(p, na_rep="NA"),
    "blank-diagonal.csv": lambda p: NAMED.mask(np.eye(N, dtype=bool))[::-1].to_csv(p),
    "quote.mtx": lambda p: scipy.io.mmwrite(p, sp.coo_array(A), comment='the "best\n"'),
    "twice.col": lambda p: p.write_text(f"p edge {N} {2 * len(PAIRS)}\n" + lines("e {} {}", 1)),
    "flow.min": lambda p: p.write_text(f"p min {N} {len(PAIRS)}\n" + lines("a {} {} 0 4 -1", 1)),
    "a.graph": lambda p: p.write_text(metis("", "{}", "")),
    "weighted.graph": lambda p: p.write_text(metis("011 2", "{} 3", "5 6 ")),
    "edges.graph": lambda p: p.write_text(lines("{} {}")),
    "hive": lambda p: FRAME.to_parquet(p, partition_cols=["source"]),
}
OBJECTS = {
    "list": A.tolist,
    "dask": lambda: da.from_array(A, chunks=(7, 10)),
    "zarr": lambda: zarr.array(A, chunks=(3, 11)),
    **{kind: lambda kind=kind: sp.csr_array(A).asformat(kind) for kind in ("coo", "csc", "lil")},
    "csr_matrix": lambda: sp.csr_matrix(UPPER),
    "networkx": lambda: GRAPH,
    "multidigraph": lambda: nx.MultiDiGraph(GRAPH),
    "igraph": lambda: igraph.Graph(N, PAIRS.tolist()),
    "pandas": lambda: FRAME,
    "pandas unnamed": lambda: pd.DataFrame(PAIRS),
    "pandas matrix": lambda: NAMED[NAMES[::-1]],
    "pandas words": lambda: pd.DataFrame(A, WORDS, WORDS),
    "edge index": lambda: PAIRS.T,
    "no diagonal": lambda: np.where(np.eye(N), np.nan, A),
    "arrow": lambda: pa.table(FRAME),
    "dask frame": lambda: dd.from_pandas(FRAME, npartitions=3),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_file_format_gives_the_same_graph(read, tmp_path, monkeypatch, name):
    WRITERS[name](path := tmp_path / name)
    assert np.array_equal(read(path).matrix, A)
    if path.is_file() and path.read_bytes().isascii():
        monkeypatch.setattr(blocks, "FIRST_BYTES", 200)
        assert np.array_equal(read(path).matrix, A)


@pytest.mark.parametrize("name", OBJECTS)
def test_every_object_gives_the_same_graph(read, name):
    assert np.array_equal(read(OBJECTS[name]()).matrix, A)


@pytest.mark.parametrize(
    "name",
    [
        *("a.csv.gz", "a.csv.bz2", "a.csv.xz", "a.csv.zst", "snap.txt", "a.col", "sparse.mtx"),
        *("dense.mtx", "a.parquet", "savetxt.txt", "named.csv", "a.npy", "dense.npz"),
        *("sparse.npz", "a.graphml", "a.gml.gz", "a.gexf", "a.json", "a.graph", "a.csv.zip"),
        *("a.xlsx", "dense.mat"),
    ],
)
def test_truncation_is_noticed(read, tmp_path, name):
    path = tmp_path / name
    WRITERS[name](path)
    data = path.read_bytes()
    cut = len(data) * 3 // 4
    path.write_bytes(data[: data.rfind(b"\n", 0, cut) + 1 if data.isascii() else cut])
    with pytest.raises(InputError, match="truncated"):
        read(path)


def test_an_array_of_edges_needs_its_format(read, tmp_path):
    np.save(tmp_path / "edges.npy", np.asfortranarray(PAIRS))
    for source in (PAIRS, tmp_path / "edges.npy"):
        assert np.array_equal(read(source, format="edgelist").matrix, A)
        with pytest.raises(InputError, match=r"square.*--format edgelist"):
            read(source)


@pytest.mark.parametrize("write", [nx.write_graphml, nx.write_gml, nx.write_pajek, nx.write_gexf])
def test_files_of_networkx_keep_names_and_weights(read, tmp_path, write):
    graph = nx.Graph([("Zoë", "b & c"), ("b & c", "007", {"weight": 0.5})])
    graph.add_weighted_edges_from([("007", "7", 0), ("7", "q", 0.0), ("q", "Zoë", 2)])
    graph.add_node("Room # 5", club="none")
    write(graph, tmp_path / "graph")
    found = read(tmp_path / "graph")
    assert found.ids == list(graph)
    assert found.edges == {frozenset((u, v)) for u, v, w in graph.edges(data="weight") if w != 0}


def test_ids_of_objects_keep_their_type(read):
    assert read(FRAME).ids == list(range(N))
    assert read(NAMED).ids == NAMES
    assert read(nx.path_graph(["b", 7, (0, 1)])).ids == ["b", 7, "(0, 1)"]
    assert read(pd.DataFrame({"a": ["007", 7], "b": ["NA", "007"]})).ids == ["007", "7", "NA"]
    named = igraph.Graph(3, [(0, 1), (1, 2)], vertex_attrs={"name": list("zyx")})
    named.es["weight"] = [0, 2]
    assert (read(named).ids, read(named).edges) == (list("zyx"), {frozenset("yx")})


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("# Nodes: 5 Edges: 2\n0 1\n1 3\n", "0 1 2 3 4"),
        ("% asym unweighted\n% 2 4 4\n1 2\n2 3\n", "1 2 3 4"),
        ("% bip unweighted\n% 2 2 2\n1 1\n1 2\n", "left:1 left:2 right:1 right:2"),
        ("p edge 4 2\ne 1 2\ne 2 1\ne 2 3\ne 3 2\n", "1 2 3 4"),
        ("%MatrixMarket matrix coordinate real general\n4 4 3\n1 2 1\n2 3 1\n3 4 0\n", "1 2 3 4"),
        ('*Vertices 4\n1 "a"\n2 "b"\n3 "c"\n4 "d"\n*Arcs\n1 2\n*Edges\n2 3 0.5\n', "a b c d"),
        ("*Vertices 4 1\n*Matrix\n1 2 0\n*Partition p\n*Vertices 4\n1\n1\n2\n2\n", "1 2 3 4"),
        ("*Vertices 4\n*Edgeslist\n2 1 3\n", "1 2 3 4"),
        (";a;b;c;d\na;0;1;0;0\nb;0;0;0,5;0\nc;0;0;0;0\nd;0;0;0;0\n", "a b c d"),
    ],
)
def test_declared_isolated_nodes_stay(read_text, text, ids):
    graph = read_text(text)
    assert (graph.ids, graph.store.n_edges) == (ids.split(), 2)


GRAPHML = '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">{}</graphml>'
PATH = (
    '<graph edgedefault="undirected"><node id="a"/><node id="b"/><node id="c"/>'
    '<edge source="a" target="b"/><edge source="b" target="c"/></graph>'
)


def test_a_nested_graph_belongs_to_the_whole(read_text):
    outer = (
        f'<graph><edge source="d" target="a"/><node id="box">{PATH}</node><node id="d"/></graph>'
    )
    graph = read_text(GRAPHML.format(outer))
    assert (graph.ids, graph.pairs) == (["box", "a", "b", "c", "d"], {"ab", "bc", "ad"})


def test_konect_weights_mean_what_the_first_line_says(read_text):
    rows = "1 2 0 10\n2 3 1 11\n3 4 2 12\n"
    assert read_text("% sym weighted\n" + rows).pairs == {"12", "23", "34"}
    assert read_text("% sym weighted\n" + rows, threshold=1).pairs == {"34"}
    events = "1 2 +1 10\n2 3 +1 11\n2 1 -1 12\n3 4 +1 15\n3 4 -1 13\n1 4 -1 20\n1 4 +1 20\n"
    assert read_text("% sym dynamic\n" + events).pairs == {"23", "34", "14"}
    assert read_text("% asym dynamic\n1 2 1\n2 3 1\n2 3 -1\n2 1 -1\n").pairs == {"12"}


def test_the_weight_of_a_flow_problem_is_the_capacity(read_text):
    text = "p min 3 3\nn 1 5\na 1 2 0 4 9\na 2 3 0 1 9\na 1 3 0 7 0\n"
    assert read_text(text, threshold=2).pairs == {"12", "13"}


def test_metis_keeps_blank_lines_as_nodes_and_checks_its_counts(read_text):
    graph = read_text("5 2\n\n3\n2 4\n% a note\n3\n\n", "a.graph")
    assert (graph.n, graph.pairs) == (5, {"23", "34"})
    ring = "4 4\n2 4\n1 3\n2 4\n3 1\n"
    assert read_text(ring, "ring.graph").pairs == {"12", "23", "34", "14"}
    for text, cause in (("3 1\n2 3\n\n\n", "only one of"), ("3 1\n2\n1\n\n1\n", "line 5")):
        with pytest.raises(InputError, match=cause):
            read_text(text, "a.graph")


def test_xml_weights_defaults_and_mixed_edges(read_text):
    key = '<key id="w" for="edge" attr.name="weight"><default>0</default></key>'
    weighted = PATH.replace('target="b"/>', 'target="b"><data key="w">2</data></edge>')
    assert read_text(GRAPHML.format(key + weighted)).pairs == {"ab"}
    gexf = """<gexf xmlns="http://gexf.net/1.3"><graph defaultedgetype="directed"><nodes>
        <node id="0" label="a"><nodes><node id="1" label="b"/></nodes></node>
        <node id="2" label="c"/></nodes>
        <edges><edge source="0" target="1" type="mutual"/><edge source="1" target="2"/>
        <edge source="2" target="0" weight="0"/></edges></graph></gexf>"""
    graph = read_text(gexf, directed=True)
    assert (graph.ids, graph.arcs.tolist()) == (list("abc"), [[0, 1, 0], [1, 0, 1], [0, 0, 0]])


def test_an_edge_index_takes_its_weights_along(read, tmp_path):
    np.savez(tmp_path / "a.npz", edge_index=[[0, 1, 2], [1, 2, 3]], edge_weight=[1, 0, 2])
    assert read(tmp_path / "a.npz").edges == {frozenset((0, 1)), frozenset((2, 3))}


def test_one_of_several_things_in_a_file_is_selected_by_name(read, tmp_path):
    np.savez(tmp_path / "a.npz", before=A.T * 0, after=A)
    scipy.io.savemat(tmp_path / "a.mat", {"before": A * 0, "after": A})
    zipped(tmp_path / "a.zip", {"before": "1,2\n2,3\n", "after": CSV})
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        FRAME[:5].to_excel(book, sheet_name="before")
        FRAME.to_excel(book, sheet_name="after")
    for path in tmp_path.glob("a.*"):
        with pytest.raises(InputError, match=r"before, after.*--select"):
            read(path)
        assert np.array_equal(read(path, select="after").matrix, A)


HUGE = 10**12
BANNER = "%%MatrixMarket matrix coordinate real general\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{BANNER}{HUGE} {HUGE} 1\n1 2 1\n", "limit"),
        (f"p edge {HUGE} 1\ne 1 2\n", "limit"),
        (f"*Vertices {HUGE}\n*Edges\n1 2\n", "limit"),
        (f"# Nodes: {HUGE} Edges: 1\n1 2\n", "limit"),
        (f"% sym unweighted\n% 1 {HUGE} {HUGE}\n1 2\n", "limit"),
        (f"{BANNER}3 4 1\n1 2 1\n", "square"),
        (f"{BANNER}3 3 1\n0 2 1\n", "node 0 at line 3"),
        (f"{BANNER}3 3 1\n1 2 1\n2 3 1\n", "declares 1 entries but holds 2"),
        (f"{BANNER}3 3 2\n1 2 1\n2 3 -1\n", "line 4.*negative"),
        ("*Vertices 3\n*Edges\n1 4\n", "line 3.*'4'"),
        ("*Vertices 3\n1 a\n2 b\n", "truncated"),
        ("*Vertices 3\n*Edges\n1 2\n*Network b\n*Vertices 3\n", "second network"),
        ("p edge 3 1\ne 1 4\n", "node 4 at line 2"),
        (GRAPHML.format(PATH + PATH), "second graph"),
        (GRAPHML.format('<graph><hyperedge><endpoint node="a"/></hyperedge></graph>'), "hyperedge"),
        (GRAPHML.format(PATH.replace('target="c"', 'target="z"')), "b - z.*undeclared"),
        ("graph [\n node [ id 1 ]\n]\ngraph [\n node [ id 2 ]\n]\n", "second graph"),
        ("0 1 0\n1 0 1\n0 1 0\n1 1 0\n", "not square"),
        ("0 1 0 1 1\n1 0 1 0 0\n0 1 0 0 0\n", "not square"),
        ("0,1,0\n1,0,\n0,1,0\n", "line 2.*column 3.*blank"),
        ("0 n/a 3 0 1\n" + "2 0 4 0 5\n" * 4, "line 1.*'n/a'"),
        ("0 1 0\n1 0 nan\n0 1 0\n", "line 2.*column 3.*NaN"),
        ("1 .2 .3\n.2 1 .5\n.3 .5 1\n", "similarity.*--threshold"),
        (",a,b,c\nx,0,1,0\ny,1,0,1\nz,0,1,0\n", "'x'.*no column"),
        (",a,b,a\na,0,1,0\nb,1,0,1\na,0,1,0\n", "repeated name"),
    ],
)
def test_faulty_headers_and_matrices_are_refused(read_text, text, cause):
    with pytest.raises(InputError, match=cause):
        read_text(text)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (np.zeros((2, 2)), "at least 3"),
        (np.zeros(9), "square"),
        (np.eye(2, 9), "--bipartite"),
        (np.where(UPPER, np.nan, 0), r"index \[0, 1\] is NaN"),
        (np.asfortranarray(-1 * UPPER), r"index \[0, 1\] is negative"),
        (sp.csc_array(-1 * UPPER), r"index \[0, 1\] is negative"),
        (A.astype(complex), "real numbers"),
        (np.ma.masked_equal(A, 0), "masked"),
        (sp.coo_array((HUGE, HUGE)), "limit"),
        (FRAME.where(FRAME.source != 1), "blank at row"),
        (FRAME * 2.0**60, "too large to be exact"),
        (FRAME.assign(weight=np.nan), "NaN"),
        ({"a": "b"}, "from a dict"),
        ("s3x://user:secret@host/graph.csv?token=secret", r"open s3x://host/graph\.csv:"),
        ("no-such-graph.csv", "No such file"),
    ],
)
def test_faulty_objects_are_refused(read, source, cause):
    with pytest.raises(InputError, match=cause):
        read(source)


def test_pickles_are_not_loaded(read, tmp_path):
    np.save(tmp_path / "a.npy", A.astype(object))
    with pytest.raises(InputError, match="pickled"):
        read(tmp_path / "a.npy")


def test_a_format_behind_an_extra_names_its_library(read, tmp_path, monkeypatch):
    nx.write_gml(GRAPH, tmp_path / "a.gml")
    with pytest.raises(ResourceError, match="--memory-limit"):
        read(tmp_path / "a.gml", memory_limit=1000)
    monkeypatch.setitem(sys.modules, "igraph", None)
    with pytest.raises(InputError, match="pip install igraph"):
        read(tmp_path / "a.gml")
