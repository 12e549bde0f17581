import numpy as np
from matplotlib.figure import Figure

from graphomics.connectome import plots, to_matrix

MATRIX = to_matrix([0.1, 0, -0.5, 0.3, 0, 0])


def test_a_ring_draws_each_edge_once_and_names_stay_text():
    ax = plots.network(MATRIX, [r"$\nonsense$", "b", "c", "d"], ax=Figure().subplots())
    ax.figure.draw_without_rendering()
    assert len(ax.collections[0].get_paths()) == 3
    strongest = plots.network(MATRIX, ax=Figure().subplots(), strongest=1).collections[0]
    ((red, _, blue, _),) = strongest.get_edgecolor()
    assert blue > red
    assert not plots.network(np.eye(4), ax=Figure().subplots()).collections[0].get_paths()


def test_a_map_gathers_each_network():
    ax = plots.matrix_map(MATRIX, list("abba"), ax=Figure().subplots())
    assert ax.images[0].get_array()[0].tolist() == [0, -0.5, 0.1, 0]
    assert [label.get_text() for label in ax.get_xticklabels()] == ["a", "b"]
