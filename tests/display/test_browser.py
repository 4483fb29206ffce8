"""The report in Chromium. Each page takes seconds, so these run only when asked for."""

import os
import re
import shutil
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest

import dgraphon as dg

pytestmark = pytest.mark.skipif(
    not os.environ.get("DGRAPHON_TEST_BROWSER"), reason="DGRAPHON_TEST_BROWSER is not set"
)
MARKUP = "</script><img src=x onerror=document.title=1><b>$x$&amp;%{x}{{ 7 * 7 }}"
QUIET = (
    "--disable-quic --no-first-run --disable-background-networking --disable-component-update "
    "--disable-sync"
)
# Where on the screen the map has drawn its first marked node.
MARKED = """() => {
  const map = document.getElementById("map"), box = map.getBoundingClientRect();
  const { xaxis, yaxis } = map._fullLayout, { x, y } = map.data[2];
  return [box.x + xaxis._offset + xaxis.l2p(x[0]), box.y + yaxis._offset + yaxis.l2p(y[0])];
}"""


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        program = shutil.which("chromium")
        yield playwright.chromium.launch(executable_path=program, args=QUIET.split())


@pytest.fixture
def visit(browser):
    """Opens a report. It must raise no error, and ask for nothing but itself."""
    faults = []

    def opened(path, width=1280):
        tab, address = browser.new_page(viewport={"width": width, "height": 900}), path.as_uri()
        tab.set_default_timeout(90_000)
        tab.on("pageerror", faults.append)
        tab.on("console", lambda message: message.type == "error" and faults.append(message.text))
        tab.on("request", lambda request: request.url != address and faults.append(request.url))
        tab.goto(address)
        tab.wait_for_selector("body[data-ready]")
        assert tab.evaluate("document.documentElement.scrollWidth") <= width
        return tab

    yield opened
    assert not faults


def find(tab, text):
    """Search for a node, go to it, and return what pointing at it shows."""
    tab.fill("#search", text)
    tab.click("#matches button")
    tab.locator("#map").scroll_into_view_if_needed()
    tab.evaluate("document.getElementById('tip').hidden = true")
    tab.mouse.move(*tab.evaluate(MARKED), steps=2)
    tab.locator("#tip", has_text=text).wait_for()
    return tab.inner_text("#tip")


@pytest.mark.parametrize("width", [1280, 360])
def test_every_figure_is_drawn_and_a_users_text_stays_text(visit, tmp_path, width):
    source = tmp_path / f"{'long' * 30}<b>&amp;.graphml"
    graph = nx.relabel_nodes(nx.grid_2d_graph(20, 20), lambda at: f"{MARKUP}{at}")
    nx.write_graphml(graph, source)
    table = pd.DataFrame({"id": list(graph), MARKUP: [f"{MARKUP}{k // 200}" for k in range(400)]})
    path = dg.write_report(dg.analyze(source, output=tmp_path / "run"), metadata=table)
    tab = visit(Path(path), width)
    tab.evaluate("document.querySelectorAll('details').forEach((fold) => (fold.open = true))")
    for name in ("map", "links", "profile", "covering", "ratio", "blocks"):
        tab.wait_for_selector(f"#{name} .main-svg")
    assert find(tab, "(3, 4)").startswith(f"{MARKUP}(3, 4)\n")
    assert tab.inner_text("#tip").endswith(f"\n{MARKUP}: {MARKUP}0")
    tab.select_option("#colouring", label=MARKUP)
    tab.click("#legend button")
    assert tab.inner_text("#legend button") == f"{MARKUP}0"
    assert tab.title().endswith("<b>&amp;.graphml")
    assert all(MARKUP in tab.inner_text(part) for part in ("#centers", "#members", "#columns"))
    assert tab.locator("img, b").count() == 0


def test_a_large_map_draws_a_sample_and_finds_every_node(visit, tmp_path):
    result = dg.analyze(dg.sample_graph("sparse-geometric", 40_000, latent_dim=2, mean_degree=14))
    tab = visit(Path(dg.write_report(result, tmp_path / "page.html")))
    assert "A random sample is drawn" in tab.inner_text("#shown")
    assert re.fullmatch(
        f"39999\nfamily: [A-L]\ngroup: {result.groups()[39999]}", find(tab, "39999")
    )
    assert tab.locator("#legend button").count() == tab.locator("#members .swatch").count() == 12
    assert "sample" not in tab.inner_text("#shown")
    tab.mouse.dblclick(*tab.evaluate(MARKED))
    tab.wait_for_selector("#shown:has-text('sample')")
    tab.click("summary:has-text('groups')")
    tab.wait_for_selector("#group-links .main-svg")


def test_the_page_of_nights_draws_each_measure(visit, tmp_path):
    places = [tmp_path / "monday", tmp_path / "<b>$x$&amp;%{x}"]
    for place, side in zip(places, (8, 12), strict=True):
        dg.analyze(nx.convert_node_labels_to_integers(nx.grid_2d_graph(side, side)), output=place)
    (path := tmp_path / "nights.html").write_text(dg.compare(places).page(), encoding="utf-8")
    tab = visit(path, 360)
    assert tab.inner_text("h1").startswith("Changed: size")
    assert places[1].name in tab.inner_text("summary") and not tab.locator("b").count()
    assert tab.locator(".chart.js-plotly-plot").count() == tab.locator(".chart").count() >= 4
    band, nodes = tab.evaluate("document.getElementById('chart-0').data")
    assert (band["name"], nodes["y"]) == ("changed", [64, 144])
