"""Time one method on one h5ad file: ``spatial_domains.py RUNNER FILE CALLS OPTIONS``.

RUNNER is a function below, and OPTIONS its keywords as JSON. Each runner does its imports and
returns the work to time, which starts from counts in memory.
"""

import gc
import json
import statistics
import sys
import time
import warnings
from itertools import pairwise

import anndata


def ours(method, n_domains=7, **options):
    """Run this book's method, through to its labels."""
    from graphomics.spatial import find_domains, methods

    methods.load(method)
    return lambda adata: find_domains(adata, n_domains, method=method, **options)


def spagcn():
    """Run SpaGCN as the benchmark does, without its round trip of distances through a CSV file."""
    import scanpy as sc
    import SpaGCN as spg
    import torch

    def work(adata):
        spg.prefilter_genes(adata, min_cells=3)
        spg.prefilter_specialgenes(adata)
        sc.pp.normalize_total(adata)
        sc.pp.log1p(adata)
        adata.X = adata.X.toarray()  # its sparse path fails on current SciPy
        x, y = adata.obsm["spatial"].T.tolist()
        distances = spg.calculate_adj_matrix(x=x, y=y, histology=False)
        length = spg.search_l(0.5, distances)
        settings = {"tol": 5e-3, "lr": 0.05}
        resolution = spg.search_res(adata, distances, length, 7, 0.7, max_epochs=20, **settings)
        model = spg.SpaGCN()
        model.set_l(length)
        torch.manual_seed(100)  # the seed of the search
        model.train(adata, distances, res=resolution, max_epochs=200, **settings)
        model.predict()

    return work


def graphst(epochs):
    """Train GraphST; its clustering needs R, and is left out."""
    from GraphST.GraphST import GraphST

    return lambda adata: GraphST(adata, epochs=epochs).train()


def stagate(epochs):
    """Train STAGATE, whose package has no clustering step."""
    import scanpy as sc
    import STAGATE_pyG

    def work(adata):
        sc.pp.highly_variable_genes(adata, flavor="seurat_v3", n_top_genes=3000)
        sc.pp.normalize_total(adata, target_sum=1e4)
        sc.pp.log1p(adata)
        STAGATE_pyG.Cal_Spatial_Net(adata, rad_cutoff=150, verbose=False)
        STAGATE_pyG.train_STAGATE(adata, n_epochs=epochs, verbose=False, device="cpu")

    return work


def banksy():
    """Compute BANKSY's 20 components; its clustering needs R, and is left out."""
    import scanpy as sc
    from banksy.embed_banksy import generate_banksy_matrix
    from banksy.initialize_banksy import initialize_banksy
    from banksy_utils.umap_pca import pca_umap

    def work(adata):
        chosen = sc.pp.highly_variable_genes(
            adata, n_top_genes=2000, flavor="seurat_v3", inplace=False
        )
        sc.pp.normalize_total(adata)
        adata = adata[:, chosen["highly_variable"].to_numpy()].copy()
        no_plots = dict.fromkeys(["plt_edge_hist", "plt_nbr_weights", "plt_theta"], False)
        graphs = initialize_banksy(adata, ("x", "y", "spatial"), num_neighbours=18, **no_plots)
        graphs = generate_banksy_matrix(adata, graphs, [0.2], max_m=1, verbose=False)[0]
        pca_umap(graphs, pca_dims=[20], plt_remaining_var=False)

    return work


def main(runner, path, calls, options):
    """Print the time of the last call and, if the method trains, the median time of an epoch."""
    warnings.simplefilter("ignore")
    work, stamps = globals()[runner](**json.loads(options)), []
    if "torch" in sys.modules:
        import torch._dynamo  # noqa: F401  (torch imports this when it first meets an optimiser)
        from torch.optim.optimizer import register_optimizer_step_post_hook

        register_optimizer_step_post_hook(lambda *_: stamps.append(time.perf_counter()))
    for _ in range(int(calls)):
        stamps.clear()
        adata, start = anndata.read_h5ad(path), time.perf_counter()
        work(adata)
        seconds = time.perf_counter() - start
        del adata
        gc.collect()  # or one call's leftovers would raise the next one's peak
    epoch = statistics.median(b - a for a, b in pairwise(stamps)) if stamps else None
    print(json.dumps({"seconds": seconds, "seconds_per_epoch": epoch}))


if __name__ == "__main__":
    main(*sys.argv[1:])
