import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import radius_neighbors_graph

from graphomics.datasets import layered_tissue


def recovery(adata, rounds):
    counts = adata.X.toarray()
    features = PCA(15, random_state=0).fit_transform(np.log1p(100 * (counts.T / counts.sum(1)).T))
    neighbours = KDTree(adata.obsm["spatial"]).query(adata.obsm["spatial"], 7)[1]
    for _ in range(rounds):
        features = features[neighbours].mean(axis=1)
    found = KMeans(5, n_init=3, random_state=0).fit_predict(features)
    return adjusted_rand_score(adata.obs["label"], found)


def patches(adata, domain):
    xy = adata.obsm["spatial"][adata.obs["label"] == domain]
    return connected_components(radius_neighbors_graph(xy, 101))[0]


@pytest.mark.parametrize("seed", range(8))
def test_any_size_gives_that_shape_whole_counts_and_every_domain(seed):
    rng = np.random.default_rng(seed)
    n_domains = int(rng.integers(2, 9))
    n_spots, n_genes = int(rng.integers(4 * n_domains, 300)), int(rng.integers(1, 40))
    layout = ["hex", "scattered"][seed % 2]
    adata = layered_tissue(n_spots, n_genes, n_domains, layout, seed, island_domains=seed % 3 // 2)
    assert adata.shape == (n_spots, n_genes)
    assert (adata.X.format, adata.X.dtype) == ("csr", np.float32)
    assert (adata.X.data == adata.X.data.round()).all()
    assert adata.obs["label"].nunique() == n_domains


def test_the_seed_fixes_the_counts_and_the_image_leaves_them_alone():
    first = layered_tissue(200, 20)
    assert (first.X != layered_tissue(200, 20, image=True).X).nnz == 0
    assert (first.X != layered_tissue(200, 20, seed=1).X).nnz > 0


def test_an_inner_spot_has_six_neighbours_at_one_distance():
    adata = layered_tissue(400, 5)
    distances = KDTree(adata.obsm["spatial"]).query(adata.obsm["spatial"][200], 8)[0]
    np.testing.assert_allclose(distances[1:], [100] * 6 + [100 * np.sqrt(3)])
    assert ((adata.obs["array_row"] + adata.obs["array_col"]) % 2 == 0).all()


@pytest.mark.parametrize("layout", ["hex", "scattered"])
def test_neighbours_are_needed_to_recover_the_domains(layout):
    adata = layered_tissue(layout=layout)
    assert recovery(adata, 0) < 0.4 < 0.6 < recovery(adata, 3)


@pytest.mark.parametrize("layout", ["hex", "scattered"])
def test_without_signal_there_is_nothing_to_recover(layout):
    assert recovery(layered_tissue(layout=layout, signal=0), 3) < 0.05


def test_a_layer_is_one_patch_and_an_island_domain_is_many():
    adata = layered_tissue(island_domains=1, island_size=7, n_genes=5)
    assert patches(adata, "domain_5") >= 10
    assert (adata.obs["label"] == "domain_5").mean() == pytest.approx(0.06, abs=0.01)
    assert patches(layered_tissue(n_genes=5), "domain_3") == 1


def test_every_domain_of_cells_holds_several_types():
    obs = layered_tissue(layout="scattered", n_genes=5).obs
    shares = pd.crosstab(obs["label"], obs["cell_type"], normalize="index")
    assert shares.max(axis=1).between(0.3, 0.55).all()


@pytest.mark.parametrize("effect", [0, 0.5])
def test_the_batch_effect_has_the_stated_size(effect):
    adata = layered_tissue(1000, n_sections=2, batch_effect=effect, depth=2000)
    first, second = np.log(adata.X.toarray().reshape(2, 1000, -1).mean(axis=1))
    assert np.std(first - second) == pytest.approx(effect * np.sqrt(2), abs=0.1)
    assert adata.obs_names.is_unique
    assert adata.obs["section"].value_counts().tolist() == [1000, 1000]


def test_the_image_lies_under_the_spots_and_follows_the_layers():
    adata = layered_tissue(n_genes=5, image=True)
    (entry,) = adata.uns["spatial"].values()
    x, y = (adata.obsm["spatial"] * entry["scalefactors"]["tissue_lowres_scalef"]).astype(int).T
    green = pd.Series(entry["images"]["lowres"][y, x, 1], index=adata.obs_names)
    means = green.groupby(adata.obs["label"], observed=True).mean()
    assert means["domain_1"] - means["domain_2"] > 0.06


def test_memory_follows_the_counts_and_not_the_dense_matrix():
    tracemalloc.start()
    adata = layered_tissue(30_000, 1000, layout="scattered", depth=10)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * adata.n_obs * adata.n_vars


@pytest.mark.parametrize(
    "options", [{"layout": "square"}, {"n_spots": 5}, {"island_domains": 5}, {"depth": 0}]
)
def test_impossible_settings_are_refused(options):
    with pytest.raises(ValueError, match="must"):
        layered_tissue(**options)
