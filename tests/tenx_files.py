"""Write small 10x Genomics folders for the tests of readers and loaders."""

import gzip
import json

import h5py
import numpy as np
import pandas as pd
from PIL import Image
from scipy import io, sparse

BARCODES = [f"AAAC{letter * 4}-1" for letter in "ABCDEFGHIJKL"]
GENES = ["Mbp", "Plp1", "NA", "Snap25", "Mbp"]  # one symbol twice, as in real references
COUNTS = np.random.default_rng(0).poisson(3, (12, 5))
ROW, PLACE = np.divmod(np.arange(12), 4)
COL = 2 * PLACE + ROW % 2
XY = np.column_stack([1000 + 69 * COL, 2000 + 120 * ROW])
POSITIONS = pd.DataFrame(
    {
        "barcode": BARCODES,
        "in_tissue": 1,
        "array_row": ROW,
        "array_col": COL,
        "pxl_row_in_fullres": XY[:, 1],
        "pxl_col_in_fullres": XY[:, 0],
    }
).iloc[::-1]  # not the order of the counts, so only a join by barcode is right


def write_h5(path, counts=COUNTS, barcodes=BARCODES, genes=GENES, kinds=None):
    matrix = sparse.csr_matrix(counts.astype(np.int32))
    with h5py.File(path, "w") as file:
        group = file.create_group("matrix")
        group.update(data=matrix.data, indices=matrix.indices, indptr=matrix.indptr)
        group.update(shape=matrix.shape[::-1], barcodes=np.array(barcodes, dtype="S"))
        features = {
            "id": [f"ID{g}" for g in range(len(genes))],
            "name": genes,
            "feature_type": kinds or ["Gene Expression"] * len(genes),
            "genome": ["mm10"] * len(genes),
        }
        group.create_group("features").update({k: np.array(v, "S") for k, v in features.items()})


def write_mtx(folder, prefix="", counts=COUNTS):
    folder.mkdir(parents=True, exist_ok=True)
    with gzip.open(folder / f"{prefix}matrix.mtx.gz", "wb") as file:
        io.mmwrite(file, sparse.coo_matrix(counts.T))
    features = "".join(f"ID{g}\t{name}\tGene Expression\n" for g, name in enumerate(GENES))
    for name, text in {"features": features, "barcodes": "\n".join(BARCODES) + "\n"}.items():
        (folder / f"{prefix}{name}.tsv.gz").write_bytes(gzip.compress(text.encode()))


def write_spatial(folder, positions="tissue_positions_list.csv", header=False, image=True):
    folder.mkdir(parents=True, exist_ok=True)
    if positions.endswith("parquet"):
        POSITIONS.to_parquet(folder / positions, index=False)
    else:
        POSITIONS.to_csv(folder / positions, header=header, index=False)
    if image:
        Image.new("RGBA", (30, 20), (255, 0, 51, 255)).save(folder / "tissue_lowres_image.png")
        (folder / "scalefactors_json.json").write_text(json.dumps({"tissue_lowres_scalef": 0.01}))
