"""Real data that the dependencies ship, so that every clone has networks with a known answer."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.cbook import get_sample_data
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph

import dgraphon as dg
from tests.naive import Oracle


@pytest.mark.parametrize(
    ("make", "write", "name"),
    [
        (nx.karate_club_graph, nx.write_gml, "karate.gml"),
        (nx.les_miserables_graph, nx.write_weighted_edgelist, "novel.edges"),
        (nx.florentine_families_graph, nx.write_graphml, "florence.graphml"),
        (nx.davis_southern_women_graph, nx.write_pajek, "women.net"),
    ],
)
def test_a_network_saved_by_networkx_gets_the_exact_answer(make, write, name, tmp_path):
    network = make()
    for _, attributes in network.nodes(data=True):
        attributes.clear()
    write(network, tmp_path / name)
    result = dg.analyze(tmp_path / name)
    network = nx.relabel_nodes(network, str)
    oracle = Oracle(nx.to_numpy_array(network, list(map(str, result.node_ids)), weight=None))
    assert (result.n_nodes, result.n_edges) == (len(network), network.number_of_edges())
    assert np.array_equal(result.neighbors, oracle.neighbors)
    assert np.array_equal(result.distances(), oracle.distances)
    for radius in result.radii:
        assert np.array_equal(result.centers(radius), oracle.centers(radius))


def test_views_of_a_landscape_have_the_two_dimensions_of_the_viewpoint():
    heights = get_sample_data("jacksboro_fault_dem.npz")["elevation"].astype(float)
    views = np.lib.stride_tricks.sliding_window_view(heights, (48, 48))[100:140, 100:140, ::2, ::2]
    result = dg.analyze(kneighbors_graph(views.reshape(1600, -1), 8))
    assert result.latent.low < 2 < result.latent.high
    places = np.column_stack([result.embedding(), np.ones(1600)])
    viewpoints = np.argwhere(np.ones((40, 40)))
    assert np.linalg.lstsq(places, viewpoints)[1].sum() < 0.1 * 1600 * viewpoints.var(axis=0).sum()


def test_handwritten_digits_fall_into_their_classes():
    digits = load_digits()
    result = dg.analyze(kneighbors_graph(digits.data, 10))
    assert adjusted_rand_score(digits.target, result.groups(10)) > 0.65


def test_women_are_divided_by_the_events_that_they_went_to():
    network = nx.davis_southern_women_graph()
    women = network.graph["top"]
    visits = pd.DataFrame(list(network.edges(women)), columns=["woman", "event"])
    result = dg.analyze(visits, bipartite=True)
    groups = result.groups(2)[result.indices(women)]
    # The usual two circles are the first nine and the rest; the eighth is disputed.
    assert {*groups[:7]} | {*groups[9:15]} == {0, 1} and len({*groups[:7]}) == 1
    assert groups[0] not in groups[9:15]
