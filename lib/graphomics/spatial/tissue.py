"""What every method takes and returns, and the checks on the way in."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

Matrix = Any  # an N x G CSR matrix or dense array
SCALES = ("counts", "log", "scaled")
MIN_SPOTS = 10
LARGEST_LOG = 25  # a natural or base-2 logarithm of expression stays below this


@dataclass(frozen=True)
class Tissue:
    """The measurements on N spots, without any labels.

    Attributes
    ----------
    matrix : (N, G) float32, CSR or dense
    scale : "counts" (any linear scale), "log", "scaled" or "features" (ready-made)
    coordinates : (N, 2)
    genes : (G,) names
    section : (N,) integer codes
    image : (height, width, 3) or None; a spot lies at pixel ``coordinates * image_scale``
    """

    matrix: Matrix
    scale: str
    coordinates: np.ndarray
    genes: np.ndarray
    section: np.ndarray
    image: np.ndarray | None = None
    image_scale: float | None = None

    def subset(self, rows: np.ndarray) -> "Tissue":
        """Keep the given spots."""
        return replace(
            self,
            matrix=self.matrix[rows],
            coordinates=self.coordinates[rows],
            section=self.section[rows],
        )


class Domains(NamedTuple):
    """A method's result: (N,) integer labels, an (N, D) embedding and an (N,) confidence."""

    labels: np.ndarray
    embedding: np.ndarray | None = None
    confidence: np.ndarray | None = None


def detect_scale(matrix: Matrix) -> str:
    """Tell from its values whether an (N, G) matrix holds "counts", "log" or "scaled" values.

    Negative values are scaled. Whole numbers, large values and rows with one common total are on
    a linear scale, and count as counts. What is left is on a log scale.
    """
    values = matrix.data if sparse.issparse(matrix) else matrix
    if values.min() < 0:
        return "scaled"
    rows = matrix[:: max(1, matrix.shape[0] // 2000)]
    sample = rows.data if sparse.issparse(rows) else rows
    totals = np.asarray(rows.sum(axis=1)).ravel()
    one_total = np.allclose(totals[totals > 0], totals.max(), rtol=1e-3)
    linear = values.max() > LARGEST_LOG or one_total or np.array_equal(sample, np.round(sample))
    return "counts" if linear else "log"


def _entry(adata: AnnData, slot: str, key: str) -> Any:
    entries = getattr(adata, slot)
    if key not in entries:
        raise ValueError(f"adata.{slot} has no {key!r}; it has {list(entries.keys())}.")
    return entries[key]


def _matrix(values: Any, name: str, spots: pd.Index) -> Matrix:
    """Return values as float32, CSR if sparse; refuse what no method could use."""
    if values is None or 0 in values.shape:
        raise ValueError(f"{name} is empty.")
    values = values.to_memory() if hasattr(values, "to_memory") else values
    if sparse.issparse(values):
        matrix = sparse.csr_matrix(values, dtype=np.float32)
    else:
        matrix = np.asarray(values, dtype=np.float32).reshape(len(spots), -1)
    broken = ~np.isfinite(np.asarray(matrix.sum(axis=1)).ravel())
    if broken.any():
        raise ValueError(
            f"{name} has NaN or infinite values in {broken.sum()} spots, first in "
            f"{spots[broken.argmax()]!r}. Remove or fill them."
        )
    if not any(abs(matrix[i + 1 : i + 1001] - matrix[i : min(i + 1000, len(spots) - 1)]).sum()
               for i in range(0, len(spots) - 1, 1000)):  # fmt: skip
        raise ValueError(f"{name} is the same in every spot, so there are no domains to find.")
    return matrix


def _coordinates(adata: AnnData) -> np.ndarray:
    coordinates = np.asarray(_entry(adata, "obsm", "spatial"), dtype=np.float64)
    if coordinates.ndim != 2 or coordinates.shape[1] < 2 or np.ptp(coordinates[:, 2:], 0).any():
        raise ValueError(
            f"obsm['spatial'] has shape {coordinates.shape}, and must hold x and y. For stacked "
            "sections, keep those two columns and name the sections with section_key."
        )
    broken = ~np.isfinite(coordinates).all(axis=1)
    if broken.any():
        raise ValueError(
            f"obsm['spatial'] has NaN or infinite coordinates for {broken.sum()} spots, first for "
            f"{adata.obs_names[broken.argmax()]!r}. Remove those spots."
        )
    return np.ascontiguousarray(coordinates[:, :2])


def _sections(adata: AnnData, section_key: str | None, coordinates: np.ndarray) -> np.ndarray:
    section = np.zeros(adata.n_obs, dtype=np.int64)
    if section_key is not None:
        section = pd.factorize(_entry(adata, "obs", section_key))[0]
        if section.min() < 0:
            raise ValueError(f"obs[{section_key!r}] is missing for {(section < 0).sum()} spots.")
        if (sizes := np.bincount(section)).min() < MIN_SPOTS:
            name = adata.obs[section_key].iloc[np.argmax(section == sizes.argmin())]
            raise ValueError(
                f"Section '{name}' of obs[{section_key!r}] has {sizes.min()} spots, and at least "
                f"{MIN_SPOTS} are needed. Remove it, or check that this column names the sections."
            )
    repeated = pd.DataFrame(np.column_stack([coordinates, section])).duplicated().mean()
    if repeated > 0.2:
        raise ValueError(
            f"{repeated:.0%} of the spots lie exactly on another spot. If they come from several "
            "sections, name the column of obs that tells them apart with section_key."
        )
    return section


def stored_image(adata: AnnData) -> tuple[np.ndarray | None, float | None]:
    """Return the sharpest image of a single section, as scanpy stores it, and its scale."""
    libraries = [each for each in adata.uns.get("spatial", {}).values() if hasattr(each, "get")]
    for size in ("hires", "lowres") if len(libraries) == 1 else ():
        image = libraries[0].get("images", {}).get(size)
        scale = libraries[0].get("scalefactors", {}).get(f"tissue_{size}_scalef")
        if image is not None and scale is not None:
            return np.asarray(image)[..., :3], float(scale)
    return None, None


def as_tissue(
    adata: AnnData,
    *,
    use_rep: str | None = None,
    layer: str | None = None,
    scale: str | None = None,
    section_key: str | None = None,
) -> Tissue:
    """Check an AnnData and take from it what a method may see; see ``find_domains``."""
    if not isinstance(adata, AnnData):
        raise TypeError(f"Expected an AnnData, not {type(adata).__name__}.")
    if adata.n_obs < MIN_SPOTS:
        raise ValueError(f"There are {adata.n_obs} spots, and at least {MIN_SPOTS} are needed.")
    if scale not in (None, *SCALES):
        raise ValueError(f"scale must be one of {SCALES}, not {scale!r}.")
    if use_rep is not None and (layer or scale):
        raise ValueError("use_rep names ready-made features, so layer and scale do not apply.")
    coordinates = _coordinates(adata)
    section = _sections(adata, section_key, coordinates)
    if use_rep is not None:
        matrix = _matrix(_entry(adata, "obsm", use_rep), f"obsm[{use_rep!r}]", adata.obs_names)
        genes, scale = np.arange(matrix.shape[1]).astype(str), "features"
    else:
        values = adata.X if layer is None else _entry(adata, "layers", layer)
        matrix = _matrix(values, "X" if layer is None else f"layers[{layer!r}]", adata.obs_names)
        genes, found = adata.var_names.to_numpy(dtype=str), detect_scale(matrix)
        if scale == "counts" and found == "scaled":
            raise ValueError("The matrix has negative values, so it cannot hold counts.")
        scale = scale or found
    return Tissue(matrix, scale, coordinates, genes, section, *stored_image(adata))


def recorded_tissue(adata: AnnData, key: str, **given: str | None) -> Tissue:
    """Read the genes as ``find_domains`` did for ``obs[key]``, unless other options are given."""
    options = {name: value for name, value in given.items() if value is not None}
    record = adata.uns.get(key, {})
    if hasattr(record, "get") and "method" in record:
        same_matrix = "use_rep" not in record and "layer" not in options
        names = ("section_key", "layer", "scale") if same_matrix else ("section_key",)
        options = {name: record.get(name) for name in names} | options
    return as_tissue(adata, **options)


def column_codes(adata: AnnData, key: str) -> np.ndarray:
    """Number the values of a column of ``obs`` from 0, as (N,) codes; a missing value is -1."""
    return pd.factorize(_entry(adata, "obs", key))[0]
