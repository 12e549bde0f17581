"""The table of methods. Each is a function ``(tissue, n_domains, seed, **options) -> Domains``."""

import importlib
from collections.abc import Callable
from typing import NamedTuple

from graphomics.spatial.tissue import Domains


class Method(NamedTuple):
    """A method's title, where it lives, the revision of its results, and its size limit."""

    title: str  # as printed in tables and figures
    function: str  # "module.function" in this package, imported on first use
    revision: int  # raised whenever results change, which marks stored study rows stale
    max_spots: int = 200_000


METHODS = {
    "smooth-mixture": Method("Book's default", "smooth_mixture.smooth_mixture", 1, 5_000_000),
    "louvain": Method("Louvain", "nonspatial.louvain", 1),
    "leiden": Method("Leiden", "nonspatial.leiden", 1),
    "seurat": Method("Seurat", "nonspatial.seurat", 1),
    "stlearn": Method("stLearn", "stlearn.stlearn", 1),
    "banksy": Method("BANKSY", "banksy.banksy", 1),
    "bayesspace": Method("BayesSpace", "bayesspace.bayesspace", 1),
    "bass": Method("BASS", "bass.bass", 2),
    "spamgcn": Method("SpaMGCN", "spamgcn.spamgcn", 2),
    "spagcn": Method("SpaGCN", "spagcn.spagcn", 1),
    "spagcn-he": Method("SpaGCN-HE", "spagcn.spagcn_he", 1),
    "stagate": Method("STAGATE", "stagate.stagate", 1),
    "graphst": Method("GraphST", "graphst.graphst", 1),
    "sedr": Method("SEDR", "sedr.sedr", 1),
    "const": Method("conST", "const.const", 2),
    "deepst": Method("DeepST", "deepst.deepst", 1),
    "efnst": Method("EfNST", "efnst.efnst", 1),
    "ccst": Method("CCST", "ccst.ccst", 1),
    "scan-it": Method("SCAN-IT", "scan_it.scan_it", 1),
    "spaceflow": Method("SpaceFlow", "spaceflow.spaceflow", 2),
}
DEFAULT = "smooth-mixture"
TITLES = {name: method.title for name, method in METHODS.items()}


def load(name: str) -> Callable[..., Domains]:
    """Import the method of this name."""
    if name not in METHODS:
        raise ValueError(f"There is no method {name!r}. Choose from: {', '.join(METHODS)}.")
    module, function = METHODS[name].function.split(".")
    return getattr(importlib.import_module(f"{__name__}.{module}"), function)
