import numpy as np
import pytest

from graphomics import datasets, links
from graphomics.datasets.links_names import FAMILIES, SYNONYMS, standard_name


def test_the_papers_table_has_the_papers_counts():
    edges = datasets.companion_plants()
    assert edges["type"].value_counts().to_dict() == {"helps": 452, "helped_by": 416, "avoid": 127}
    assert len(links.typed_graph(edges).nodes) == 217


@pytest.mark.parametrize(
    ("written", "standard"),
    [("Tomatoes ", "tomato"), ("Sunﬂower", "sunflower"), ("corier", "coriander"), ('"', None)],
)
def test_standard_names(written, standard):
    assert standard_name(written) == standard


def test_the_name_lists_are_consistent_and_name_only_plants_in_the_tables():
    others = [other for names in SYNONYMS.values() for other in names]
    assert len(set(others)) == len(others)
    assert not set(others) & set(SYNONYMS)
    families = datasets.plant_families()
    assert len(families) == sum(len(plants.split(", ")) for plants in FAMILIES.values())
    tables = datasets.companion_plants(clean=True), datasets.vu_companions()
    named = {name for edges in tables for name in links.typed_graph(edges).nodes}
    assert set(families.index) | set(SYNONYMS) <= named


@pytest.mark.parametrize(
    ("load", "n_links", "shape"),
    [("protein_interactions", 37_845, (3890, 50)), ("blogcatalog", 333_983, (10_312, 39))],
)
def test_the_timing_graphs(load, n_links, shape):
    edges, classes = getattr(datasets, load)()
    graph = links.typed_graph(edges)
    assert (len(graph.pairs), classes.shape) == (n_links, shape)
    assert graph.nodes.isin(classes.index).all()


def test_ckm_has_three_layers():
    edges = datasets.ckm()
    assert (len(edges), edges["type"].nunique()) == (1551, 3)


@pytest.mark.parametrize("shift", [0, 0.5, 1])
def test_the_type_shift_is_as_stated(shift):
    edges, plants, _ = datasets.type_shift(shift=shift)
    one, other = (plants.loc[edges[end]].reset_index() for end in ("source", "target"))
    crosses = (one["soil"] != other["soil"]).groupby(edges["type"]).mean()
    assert crosses.to_dict() == {"shelters": 0, "feeds": 1, "inhibits": shift}
    assert np.cos(one["season"] - other["season"]).groupby(edges["type"]).mean().min() > 0.5
