"""The own-data notebooks as a user runs them: by papermill, far from the checkout, from a wheel."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from graphomics import datasets

ROOT = Path(__file__).parents[2]
ODD = r"=$\odd$ <b>é"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder)
    return folder


@pytest.fixture
def run(site, tmp_path):
    def run(notebook, **parameters):
        inputs = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
        command = [sys.executable, "-m", "papermill", ROOT / "notebooks/own_data" / notebook]
        command += ["ran.ipynb", *(a for pair in parameters.items() for a in ("-p", *pair))]
        environment = os.environ | {"PYTHONPATH": str(site), "JUPYTER_PREFER_ENV_PATH": "1"}
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True)
        assert all(path.read_bytes() == content for path, content in inputs.items())
        return done.stderr.decode() if done.returncode else ""

    return run


def test_spatial(run, tmp_path):
    adata = datasets.layered_tissue(300, 80, 3, n_sections=2)
    adata.obs["section"] = ODD + adata.obs["section"].astype(str)
    adata.obs["domain"] = "mine"
    adata.var_names = ODD + adata.var_names
    adata.write_h5ad(tmp_path / "my tissue.h5ad")
    assert run("01_spatial.ipynb", data="my tissue.h5ad", n_domains="3", repeats="1") == ""
    saved = anndata.read_h5ad(tmp_path / "spatial_results/domains.h5ad")
    assert (saved.obs["domain"] == "mine").all() and (saved.X != adata.X).nnz == 0
    assert adjusted_rand_score(saved.obs["label"], saved.obs["new_domain"]) > 0.7
    markers = pd.read_excel(tmp_path / "spatial_results/tables.xlsx", "markers")
    assert markers["gene"].isin(adata.var_names).all()


def test_a_real_space_ranger_folder(run, tmp_path):
    folder = datasets.fetch_all("spatial/spaceranger_h5/")[0].parent
    assert run("01_spatial.ipynb", data=folder, n_domains="3", repeats="0") == ""
    found = pd.read_csv(tmp_path / "spatial_results/domains.csv", index_col=0)
    listed = pd.read_csv(folder / "spatial/tissue_positions_list.csv", header=None, index_col=0)
    assert np.allclose(found[["x", "y"]], listed.loc[found.index, [5, 4]])
    assert found["domain"].nunique() == 3


def test_links(run, tmp_path):
    edges, groups = datasets.planted_links(n_nodes=80)
    names = {node: f"{node:03}" for node in groups.index} | {0: ODD}
    edges = edges.assign(source=edges["source"].map(names), target=edges["target"].map(names))
    edges.to_csv(tmp_path / "my edges.csv", sep=";", header=False, index=False)
    assert run("02_links.ipynb", edges="my edges.csv", top="20", dimensions="8") == ""
    folder = tmp_path / "links_results"
    vectors = pd.read_csv(folder / "embeddings.csv", dtype=str)
    assert set(vectors["node"]) == set(names.values()) - {ODD} | {"'" + ODD}
    new = pd.read_excel(folder / "tables.xlsx", dtype=str)
    group = groups.rename(names)
    assert (group[new["source"]].to_numpy() == group[new["target"]].to_numpy()).mean() >= 0.9


def test_timecourse(run, tmp_path):
    simulated = datasets.simulate_timecourse(n_genes=300, n_tissues=2)
    genes = [f"{ODD}{name}" for name in simulated.expression.index]
    simulated.expression.set_axis(genes).to_csv(tmp_path / "logs.csv", sep=";", decimal=",")
    sheet = simulated.samples.assign(tissue=ODD[1:] + simulated.samples["tissue"].astype(str))
    sheet[::-1].to_excel(tmp_path / "sheet.xlsx", index_label="Sample")
    assert run("03_timecourse.ipynb", expression="logs.csv", samples="sheet.xlsx", output="o") == ""
    called = pd.read_csv(tmp_path / "o/calls.csv")["called"].to_numpy()
    assert (called == simulated.states.ravel()).mean() > 0.95
    assert called.sum() > simulated.states.sum() / 2
    assert "<b>" not in (tmp_path / "o/summary.md").read_text("utf-8")


def test_connectome(run, tmp_path):
    cohort = datasets.simulate_cohort(per_group=10, n_regions=14)
    (tmp_path / "scans").mkdir()
    for name, series in zip(cohort.participants.index, cohort.series, strict=True):
        np.savetxt(tmp_path / "scans" / f"{name}_aal.1D", series)
    labels = ODD + cohort.participants["label"]
    labels[::-1].rename("Diagnosis").to_csv(tmp_path / "people.tsv", sep="\t", index_label="ID")
    options = {"permutations": "19", "repeats": "1", "output": "."}
    assert run("04_connectome.ipynb", scans="scans", participants="people.tsv", **options) == ""
    predictions = pd.read_excel(tmp_path / "tables.xlsx", "predictions", index_col=0)
    assert predictions["label"].to_dict() == labels.add_suffix("_aal").to_dict()
    assert np.load(tmp_path / "networks.npz")["edges"].shape == (20, 14 * 13 // 2)


def test_a_misspelt_parameter_stops_the_run(run, site, tmp_path):
    error = run("02_links.ipynb", egdes="edges.csv")
    assert "no parameter 'egdes'. Did you mean 'edges'?" in error
    assert site.name in error  # the traceback shows that the wheel's copy ran
    assert [path.name for path in tmp_path.iterdir()] == ["ran.ipynb"]
