"""Run every torch method of the spatial part on a GPU and on the CPU, for time and quality."""

import inspect
import time

import torch
from sklearn.metrics import adjusted_rand_score
from threadpoolctl import threadpool_limits

from benchmarks.harness import OURS, save
from graphomics import datasets, spatial
from graphomics.spatial import methods

THREADS = 2


def main() -> None:
    """Fit each method once per device, after a small fit has paid for its start-up."""
    if not torch.cuda.is_available():
        print("torch sees no GPU, so the stored table is kept.")
        return
    small = datasets.layered_tissue(200, 50, 3, image=True)
    tissue = datasets.layered_tissue(4000, 1000, 7, image=True)
    rows = []
    for name in spatial.METHODS:
        if "device" not in inspect.signature(methods.load(name)).parameters:
            continue
        for device in ("cpu", "cuda"):
            with threadpool_limits(THREADS):
                spatial.find_domains(small, 3, name, device=device)
                start = time.perf_counter()
                spatial.find_domains(tissue, 7, name, device=device)
                seconds = time.perf_counter() - start
            ari = adjusted_rand_score(tissue.obs["label"], tissue.obs["domain"])
            case = {"task": name, "input": f"device={device}", "threads": THREADS}
            rows.append(
                case | {"implementation": OURS, "seconds": seconds, "peak_mb": None, "ARI": ari}
            )
    method = (
        "One warm `find_domains` call with one seed on 4,000 simulated spots with 1,000 genes. The "
        f"GPU is an {torch.cuda.get_device_name()}. Preprocessing and clustering stay on the CPU."
    )
    save("gpu", rows, title="Spatial methods on a GPU", method=method)


if __name__ == "__main__":
    main()
