"""The files that 10x Genomics' Space Ranger and Xenium Analyzer write."""

import json
import warnings
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
from anndata import AnnData
from PIL import Image

POSITION_COLUMNS = [
    "barcode",
    "in_tissue",
    "array_row",
    "array_col",
    "pxl_row_in_fullres",
    "pxl_col_in_fullres",
]
PIXELS = ["pxl_col_in_fullres", "pxl_row_in_fullres"]  # x, y


def read_positions(file: Path | IO[bytes]) -> pd.DataFrame:
    """Read Space Ranger's headerless table of spot positions, indexed by barcode."""
    return pd.read_csv(file, names=POSITION_COLUMNS, index_col="barcode")


def read_h5(path: Path) -> AnnData:
    """Read the gene counts of a feature-barcode matrix, leaving out control probes."""
    import scanpy  # slow to import, and most loaders do without it

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Variable names are not unique")
        return scanpy.read_10x_h5(path)


def read_image(file: Path | IO[bytes], shrink: int = 1) -> np.ndarray:
    """Read a picture as scanpy keeps it: float32 RGB in [0, 1], (height, width, 3)."""
    with Image.open(file) as picture:
        return np.asarray(picture.convert("RGB").reduce(shrink), dtype=np.float32) / 255


def histology(image: np.ndarray, scalefactors: bytes, resolution: str = "lowres") -> dict:
    """Make one section's entry of ``uns["spatial"]`` from its image and scale factors' JSON."""
    return {"images": {resolution: image}, "scalefactors": json.loads(scalefactors)}
