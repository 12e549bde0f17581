"""Link prediction in graphs whose links have types: node2vec, GNN-PPI and their audit."""

import lazy_loader

# module -> public names; only four of the baselines import torch
__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "embedding": ["node2vec"],
        "evaluation": ["compare", "evaluate"],
        "graph": ["typed_graph"],
        "methods": ["METHODS"],
        "ranking": ["rank_links"],
        "reading": ["read_edges"],
        "signs": ["rank_neighbours"],
    },
)
