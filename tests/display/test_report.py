import base64
import html
import re
import shutil
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import dgraphon as dg
from dgraphon.display.report import groups, node_map
from dgraphon.stages.mixing import edge_pairs, group_links


def traces(figure):
    return {trace["name"]: trace for trace in figure["data"]}


def array(packed, dtype):
    return np.frombuffer(base64.b64decode(packed), dtype)


def test_the_page_goes_from_finding_to_method_and_needs_no_other_file(runs, tmp_path, unpack):
    result = dg.load_result(runs / "resolved")
    page = unpack(dg.write_report(result, tmp_path / "page.html"))
    assert f"<h1>The nodes lie in a space of dimension {result.latent.value:.2f}" in page.html
    order = ["Map", "Groups", "Dimension against resolution", "The paper's measure", "Provenance"]
    assert re.findall("<h2>(.*)</h2>", page.html) == order
    assert result.dimension.reason in html.unescape(page.html)
    assert result.record["graph"]["fingerprint"] in page.html
    assert not re.search("(src|href)=|<link", (tmp_path / "page.html").read_text("utf-8"))

    drawn = traces(page.figures["covering"])
    assert {"below the noise floor", "fitted range", "certified packing"} <= drawn.keys()
    assert drawn["lower bound"]["y"] == result.brief.lower_bounds.tolist()
    assert f"plateau: {result.dimension.paper:.2f}" in traces(page.figures["ratio"])
    # Each stated dimension can be read off its chart.
    latent, (band, _, used, level) = result.latent, page.figures["profile"]["data"]
    assert set(band["y"]) == {latent.low, latent.high} and set(level["y"]) == {latent.value}
    assert min(used["y"]) - 0.01 <= latent.value <= max(used["y"]) + 0.01
    band, _, used, level = page.figures["minkowski"]["data"]
    assert set(level["y"]) == {result.dimension.value}
    assert np.median(used["y"]) == pytest.approx(result.dimension.value, rel=0.2)


def test_the_map_holds_each_node_or_a_sample(runs, tmp_path, unpack, monkeypatch):
    result = dg.load_result(runs / "finite")
    places = result.embedding().to_numpy()
    places = (places - places.min(axis=0)) / np.ptp(places, axis=0).max()
    for most in (2000, 300):
        monkeypatch.setattr(node_map, "MOST_NODES", most)
        held = unpack(dg.write_report(result, tmp_path / f"{most}.html")).map
        nodes = np.array(held["ids"].split("\n"), int)
        assert (len(set(nodes)), held["total"]) == (most, 2000)
        assert np.array_equal(array(held["colourings"][0]["codes"], "<i2"), result.groups()[nodes])
        assert np.corrcoef(array(held["x"], "<u2"), places[nodes, 0])[0, 1] > 0.9999


def test_many_groups_are_gathered_into_families_with_like_partners():
    labels, kinds = np.append(np.arange(360) // 10, -1), np.arange(36) % 12
    links = 1 + 50.0 * (np.add.outer(kinds, kinds) == 11)
    families, shown = groups.divisions(labels, links)
    assert families.names[-1] == "L" and shown.labels is labels and families.labels[-1] == -1
    assert np.array_equal(families.of_group[labels[:-1]], families.labels[:-1])
    assert len(set(zip(families.of_group, kinds, strict=True))) == 12
    assert set(families.links(links).ravel()) == {9, 9 * 51}
    # Regions along a line, with few edges across their borders.
    line = np.diag(1e6 + 1e4 * kinds) + np.eye(36, k=1) + np.eye(36, k=-1)
    assert np.count_nonzero(np.diff(groups.divisions(labels, line)[0].of_group)) == 11
    assert len(groups.divisions(labels % 20, links[:20, :20])) == 1


def test_another_number_of_groups_is_shown_and_exported_alike(runs, shell, unpack):
    shell.run(f"report {runs / 'resolved'} -o page.html --groups 30")
    shell.run(f"export {runs / 'resolved'} groups groups.csv --groups 30")
    page, table = unpack("page.html"), pd.read_csv("groups.csv")
    family, group = page.map["colourings"]
    assert np.array_equal(array(group["codes"], "<i2"), table["group"])
    assert table["group"].nunique() == 30 and len(family["classes"]) == 12
    assert "groups.csv --groups 30" in page.html and "as was asked" in page.html
    assert [len(page.figures[name]["data"][0]["z"]) for name in ("links", "group-links")] == [
        12,
        30,
    ]


@pytest.mark.parametrize("density", [0.01, 0.4])
@pytest.mark.parametrize("kind", ["undirected", "directed", "left", "right"])
def test_links_between_groups_are_those_of_the_matrix(kind, density):
    rng = np.random.default_rng(0)
    matrix = (rng.random((300, 300)) < density) & ~np.eye(300, dtype=bool)
    if kind == "undirected":
        matrix |= matrix.T
    sided = kind in ("left", "right")
    store = dg.open_graph(matrix, bipartite=sided, directed=kind == "directed").store
    rows = (matrix.T if kind == "right" else matrix).astype(float)
    if sided:
        rows = rows / np.maximum(rows.sum(axis=0) - 1, 1) @ rows.T
        np.fill_diagonal(rows, 0)
    else:
        once = matrix if kind == "directed" else np.triu(matrix)
        assert np.array_equal(edge_pairs(store), np.argwhere(once))
    member = np.eye(4)[labels := rng.integers(4, size=300)]
    found = group_links(store, store.side(kind), labels)
    np.testing.assert_allclose(found, member.T @ rows @ member)


def test_typical_members_are_central_and_well_connected():
    places = np.arange(-10.0, 11)[:, None]
    degrees = np.where(abs(places[:, 0]) == 10, 1000, places[:, 0] ** 2 * (places[:, 0] < 0))
    assert groups.typical_members(places, degrees).tolist() == [5, 6, 7, 8, 9]
    assert set(groups.typical_members(places, None)) == {8, 9, 10, 11, 12}


@pytest.mark.parametrize("fate", ["moved", "replaced", "damaged", "unread"])
def test_the_page_does_without_a_graph_that_it_cannot_use(tmp_path, fate, unpack):
    store, run = tmp_path / "graph", tmp_path / "run"
    dg.analyze(dg.sample_graph("geometric", 200, store=store), output=run, null=True)
    if fate == "moved":
        store.rename(tmp_path / "elsewhere")
    elif fate == "replaced":
        dg.sample_graph("geometric", 200, seed=1, store=store, force=True)
    elif fate == "damaged":
        shutil.rmtree(store / "bits")
    page = unpack(dg.write_report(run, read_graph=fate != "unread"))
    assert "left out" in page.html and "Centres at radius" in page.html
    assert "typical members" in page.html and page.map["total"] == 200
    assert not {"links", "blocks"} & page.figures.keys()
    drawn = traces(page.figures["covering"])
    assert "null model" in drawn and "certified packing" not in drawn


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("matrix", [np.zeros((3, 3)), 1 - np.eye(3), 1 - np.eye(200)])
@pytest.mark.parametrize("options", [{}, {"radii": [5.0], "sample": 3}])
def test_degenerate_graphs_get_a_whole_page(tmp_path, matrix, options, unpack):
    page = unpack(dg.write_report(dg.analyze(matrix, **options), tmp_path / "page.html"))
    assert {"covering", "ratio", "blocks"} <= page.figures.keys()
    assert (page.map is not None) == matrix.any()


def test_only_the_runs_own_report_is_replaced_unasked(runs, tmp_path):
    path = Path(dg.write_report(run := shutil.copytree(runs / "finite", tmp_path / "run")))
    before = path.read_bytes()
    dg.write_report(run)
    assert path.read_bytes() == before
    (tmp_path / "mine.html").write_text("mine")
    with pytest.raises(dg.InputError, match="--force"):
        dg.write_report(run, tmp_path / "mine.html")
    with pytest.raises(dg.InputError, match="needs a path"):
        dg.write_report(dg.analyze(np.zeros((3, 3))))


def test_a_part_that_holds_most_nodes_is_pointed_out(tmp_path, unpack):
    result = dg.analyze(nx.barabasi_albert_graph(1500, 2, seed=0))
    page = unpack(dg.write_report(result, tmp_path / "page.html")).html
    sizes = [int(x.replace(",", "")) for x in re.findall(r">([\d,]+)</td></tr>", page)]
    assert f"The largest holds {max(sizes) / 1500:.0%} of the nodes" in page
