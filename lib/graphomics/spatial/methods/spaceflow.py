"""SpaceFlow (Ren et al. 2022): deep graph infomax that keeps distant spots apart.

Departures: the penalty is the paper's, on a sample of spots (that of version 1.0.4 ignores
position), genes are ranked by Seurat v3's rule, and training takes a fixed number of epochs.
"""

import torch
from torch import Tensor

from graphomics.spatial.alpha_complex import alpha_graph
from graphomics.spatial.clustering import leiden
from graphomics.spatial.dgi import deep_graph_infomax
from graphomics.spatial.inputs import unit_features
from graphomics.spatial.operators import as_tensor
from graphomics.spatial.preprocess import variable_expression
from graphomics.spatial.tissue import Domains, Tissue
from graphomics.spatial.training import seeded

SAMPLE = 256  # spots, so 65,536 pairs an epoch


def spatial_penalty(embedding: Tensor, coordinates: Tensor) -> Tensor:
    """Charge pairs that are far apart in (B, 2) space and yet close in a (B, D) embedding."""
    latent, spatial = (torch.cdist(points, points) for points in (embedding, coordinates))
    return ((1 - latent / latent.max()) * spatial / spatial.max()).mean()


def spaceflow(
    tissue: Tissue,
    n_domains: int,
    seed: int = 0,
    *,
    strength: float = 0.1,
    epochs: int = 400,
    rate: float = 1e-3,
    device: str = "cpu",
) -> Domains:
    """Find domains by SpaceFlow; ``strength`` weighs the spatial penalty."""
    expression = variable_expression(tissue, 3000, depth=1e4)
    if tissue.scale == "features":
        expression = unit_features(expression)
    graph = alpha_graph(tissue.coordinates, 10)
    with seeded(seed, device):
        positions = as_tensor(tissue.coordinates - tissue.coordinates.mean(axis=0), device)

        def penalty(embedding: Tensor) -> Tensor:
            rows = torch.randperm(len(embedding), device=device)[:SAMPLE]
            return strength * spatial_penalty(embedding.index_select(0, rows), positions[rows])

        hidden = deep_graph_infomax(
            expression, graph, 50, epochs, rate, penalty=penalty, device=device
        )
    embedding = hidden.cpu().numpy()
    return Domains(leiden(embedding, n_domains, seed, neighbours=50), embedding)
