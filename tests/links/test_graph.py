import numpy as np
import pandas as pd
import pytest

from graphomics.links.graph import typed_graph

PATH = pd.DataFrame({"source": list("abc"), "target": list("bcd")})


def test_directions_and_repeats_merge_and_types_stay_apart():
    rows = [("b", "a", "x", 1), ("a", "b", "x", 3), ("a", "b", "y", 2), ("c", "b", "y", 5)]
    graph = typed_graph(pd.DataFrame(rows, columns=["source", "target", "type", "weight"]))
    assert graph.nodes.tolist() == ["a", "b", "c"]
    assert graph.links.tolist() == [[0, 1], [0, 1], [1, 2]]
    assert graph.type_names[graph.types].tolist() == ["x", "y", "y"]
    assert graph.pairs.tolist() == [[0, 1], [1, 2]]
    assert graph.adjacency.toarray().tolist() == [[0, 3, 0], [3, 0, 5], [0, 5, 0]]
    assert graph.without(np.array([[1, 0]])).degree.tolist() == [0, 1, 1]


def test_ids_stay_verbatim():
    edges = pd.DataFrame({"source": ["007", "NA", "#3"], "target": ["7", "7", "é"]})
    assert set(typed_graph(edges).nodes) == {"007", "7", "NA", "#3", "é"}


def test_categorical_columns_give_the_same_graph():
    graph = typed_graph(PATH.astype(pd.CategoricalDtype(list("zdcba"))))
    assert graph.nodes.tolist() == list("abcd")
    assert graph.links.tolist() == [[0, 1], [1, 2], [2, 3]]


@pytest.mark.parametrize("weight", [0, -1, np.nan, np.inf, "", "heavy"])
def test_a_bad_weight_names_its_row_and_the_meaning_of_weights(weight):
    with pytest.raises(ValueError, match=r"Row 2 \(c - d\).*closeness"):
        typed_graph(PATH.assign(weight=[1, 2, weight]))


def test_self_links_are_reported():
    with pytest.warns(UserWarning, match="1 row.*row 1"):
        graph = typed_graph(PATH.assign(target=list("bbd")))
    assert graph.links.tolist() == [[0, 1], [2, 3]]


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        ("edges.csv", "read_edges"),
        (PATH.iloc[:0], "no rows"),
        (PATH.rename(columns={"source": "from"}), "named 'source'"),
        (PATH.assign(Weight=2), "named 'weight'"),
        (PATH.assign(target=["b", None, "d"]), "Row 1 has no target"),
        (PATH.assign(type=["x", "x", " "]), "Row 2 has no type"),
        (PATH.assign(target=PATH["source"]), "Every row"),
        (pd.DataFrame({"source": [1, 2], "target": ["2", "3"]}), "as a number and as text"),
    ],
)
def test_a_bad_table_gets_a_clear_error(edges, message):
    with pytest.raises(ValueError, match=message):
        typed_graph(edges)
