"""The table of methods. Each is a function ``(tissue, n_domains, seed, **options) -> Domains``."""

import importlib
from collections.abc import Callable
from typing import NamedTuple

from graphomics.spatial.tissue import Domains


class Method(NamedTuple):
    """Where a method lives, the revision of its results, and the most spots that it accepts."""

    function: str  # "module.function" in this package, imported on first use
    revision: int  # raised whenever results change, which marks stored study rows stale
    max_spots: int = 200_000


METHODS = {
    "smooth-mixture": Method("smooth_mixture.smooth_mixture", 1, 5_000_000),
    "louvain": Method("nonspatial.louvain", 1),
    "leiden": Method("nonspatial.leiden", 1),
    "seurat": Method("nonspatial.seurat", 1),
    "stlearn": Method("stlearn.stlearn", 1),
    "banksy": Method("banksy.banksy", 1),
    "bayesspace": Method("bayesspace.bayesspace", 1),
    "bass": Method("bass.bass", 2),
    "spamgcn": Method("spamgcn.spamgcn", 2),
    "spagcn": Method("spagcn.spagcn", 1),
    "spagcn-he": Method("spagcn.spagcn_he", 1),
    "stagate": Method("stagate.stagate", 1),
    "graphst": Method("graphst.graphst", 1),
    "sedr": Method("sedr.sedr", 1),
    "const": Method("const.const", 1),
    "deepst": Method("deepst.deepst", 1),
    "efnst": Method("efnst.efnst", 1),
    "ccst": Method("ccst.ccst", 1),
    "scan-it": Method("scan_it.scan_it", 1),
    "spaceflow": Method("spaceflow.spaceflow", 1),
}
DEFAULT = "smooth-mixture"


def load(name: str) -> Callable[..., Domains]:
    """Import the method of this name."""
    if name not in METHODS:
        raise ValueError(f"There is no method {name!r}. Choose from: {', '.join(METHODS)}.")
    module, function = METHODS[name].function.split(".")
    return getattr(importlib.import_module(f"{__name__}.{module}"), function)
