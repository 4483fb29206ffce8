import base64
import html
import re
import shutil
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import dgraphon as dg

MARKUP = "<script>document.title='ran'</script><img src=x>$\\x${{ 7 * 7 }}"
QUIET = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)


def line_and_square(x, y):
    gaps = [abs(np.subtract.outer(x[:, k], y[:, k])) for k in (1, 2)]
    near = np.where(x[:, :1] < 0.5, gaps[0] < 0.1, np.hypot(*gaps) < 0.25)
    return near & np.equal.outer(x[:, 0] < 0.5, y[:, 0] < 0.5)


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    """A report for each verdict. The unresolved graph has markup in its file name and ids."""
    folder = tmp_path_factory.mktemp("reports")
    source = folder / f"{'long' * 30}<b>&amp;.graphml"
    nx.write_graphml(nx.relabel_nodes(nx.karate_club_graph(), lambda k: f"{MARKUP}{k}"), source)
    halves = dg.Model(line_and_square, lambda rng, n: rng.random((n, 3)))
    graphs = {
        "resolved": dg.sample_graph("geometric", 1000),
        "finite": dg.sample_graph("blocks", 2000),
        "mixed": dg.sample_graph(halves, 5000),
        "unresolved": source,
    }
    found = {}
    for verdict, graph in graphs.items():
        result = dg.analyze(graph, output=folder / verdict, null=verdict == "unresolved")
        assert result.dimension.verdict == verdict
        found[verdict] = result, Path(dg.write_report(result))
    return found


def pictures(page):
    return [base64.b64decode(data).decode() for data in re.findall(r'base64,([^"]+)"', page)]


def test_the_page_holds_every_part_and_needs_no_other_file(pages):
    result, path = pages["resolved"]
    page = path.read_text(encoding="utf-8")
    covering, ratio, heat_map = pictures(page)
    for label in ("noise floor", "fitted range", "certified packing", "lower bound"):
        assert label in covering
    assert f"plateau: {result.dimension.paper:.2f}" in ratio and "pairs joined" in heat_map
    assert result.dimension.reason in html.unescape(page)
    assert result.record["graph"]["fingerprint"] in page
    assert not re.search(r'(src|href)="(?!data:)|<script|<link', page)
    assert "null model" in pictures(pages["unresolved"][1].read_text(encoding="utf-8"))[0]


@pytest.mark.parametrize("fate", ["moved", "replaced", "damaged", "unread"])
def test_the_page_does_without_a_graph_that_it_cannot_use(tmp_path, fate):
    store, run = tmp_path / "graph", tmp_path / "run"
    dg.analyze(dg.sample_graph("geometric", 200, store=store), output=run)
    if fate == "moved":
        store.rename(tmp_path / "elsewhere")
    elif fate == "replaced":
        dg.sample_graph("geometric", 200, seed=1, store=store, force=True)
    elif fate == "damaged":
        shutil.rmtree(store / "bits")
    page = Path(dg.write_report(run, read_graph=fate != "unread")).read_text(encoding="utf-8")
    assert "are left out" in page and "Centres at radius" in page
    assert len(pictures(page)) == 2 and "certified" not in pictures(page)[0]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("matrix", [np.zeros((3, 3)), 1 - np.eye(3), 1 - np.eye(200)])
@pytest.mark.parametrize("options", [{}, {"radii": [5.0], "sample": 3}])
def test_degenerate_graphs_get_a_whole_page(tmp_path, matrix, options):
    path = dg.write_report(dg.analyze(matrix, **options), tmp_path / "page.html")
    assert len(pictures(Path(path).read_text(encoding="utf-8"))) == 3


def test_only_the_runs_own_report_is_replaced_unasked(pages, tmp_path):
    result, path = pages["finite"]
    before = path.read_bytes()
    dg.write_report(path.parent)
    assert path.read_bytes() == before
    (tmp_path / "mine.html").write_text("mine")
    with pytest.raises(dg.InputError, match="--force"):
        dg.write_report(result, tmp_path / "mine.html")
    with pytest.raises(dg.InputError, match="needs a path"):
        dg.write_report(dg.analyze(np.zeros((3, 3))))


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET.split())


@pytest.mark.parametrize("width", [1280, 360])
def test_in_a_browser(pages, browser, width):
    tab = browser.new_page(viewport={"width": width, "height": 800})
    for verdict, (_, path) in pages.items():
        tab.goto(path.as_uri())
        tab.click("summary")
        assert tab.inner_text("h1").startswith(verdict.capitalize())
        assert tab.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True] * 3
        assert tab.evaluate("document.documentElement.scrollWidth") <= width
    assert tab.title().endswith("<b>&amp;.graphml")
    assert MARKUP in tab.inner_text("#centers")
    assert tab.locator("script, b").count() == 0
