"""Time a script in a process of its own, beside peers that each have their own environment."""

import datetime
import importlib.metadata
import json
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

ROOT = Path(__file__).parents[1]
RESULTS = ROOT / "benchmarks" / "results"
PEERS = ROOT / "_build" / "peers"
OURS = "Graphomics"


def peer_environment(name: str, pip: Sequence[str] = (), conda: Sequence[str] = ()) -> Path:
    """Create a peer's environment from pip or conda-forge packages, once; return its ``bin``."""
    prefix = PEERS / name
    stamp, wanted = prefix / "requested.json", json.dumps([list(pip), list(conda)])
    if not stamp.exists() or stamp.read_text() != wanted:
        shutil.rmtree(prefix, ignore_errors=True)
        if conda:
            tool = next(filter(shutil.which, ["micromamba", "mamba", "conda"]), None)
            if tool is None:
                raise RuntimeError(f"The peer {name} needs micromamba, mamba or conda on PATH.")
            channel = ["--override-channels", "-c", "conda-forge"]
            subprocess.run([tool, "create", "-qy", "-p", prefix, *channel, *conda], check=True)
        else:
            subprocess.run([sys.executable, "-m", "venv", prefix], check=True)
        if pip:
            install = [prefix / "bin" / "python", "-m", "pip", "install", "-q", "--no-compile"]
            subprocess.run([*install, *pip], check=True)
        stamp.write_text(wanted)
    return prefix / "bin"


def measure(command: Sequence[Any], threads: int = 1) -> dict[str, Any]:
    """Run a command that prints a JSON object, with its ``seconds``, as its last line.

    Returns that object, with ``threads`` and the process's peak resident memory, ``peak_mb``.
    """
    limits = {f"{name}_NUM_THREADS": str(threads) for name in ("OMP", "OPENBLAS", "MKL", "NUMBA")}
    environment = os.environ | limits | {"TQDM_DISABLE": "1"}
    # A child starts with its parent's peak memory, so a small process stands between the two.
    between = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[2:], check=True); "
        "open(sys.argv[1], 'w').write(str(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss))"
    )
    with tempfile.NamedTemporaryFile("r") as peak:
        whole = [sys.executable, "-c", between, peak.name, *map(str, command)]
        printed = subprocess.check_output(whole, env=environment, cwd=ROOT, text=True)
        peak_mb = int(peak.read()) / (2**20 if sys.platform == "darwin" else 2**10)
    return json.loads(printed.splitlines()[-1]) | {"threads": threads, "peak_mb": round(peak_mb)}


def machine() -> str:
    """Describe the processor and the versions of the numerical libraries."""
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    models = (line.split(":")[1].strip() for line in lines if line.startswith("model name"))
    packages = ("numpy", "scipy", "numba", "torch", "scikit-learn")
    versions = ", ".join(f"{name} {importlib.metadata.version(name)}" for name in packages)
    processor = f"{next(models, platform.processor())}, {os.cpu_count()} cores"
    return f"{processor}; Python {platform.python_version()}, {versions}"


def stored(name: str) -> list[dict[str, Any]]:
    """Return the rows that `save` last wrote under a name, if any."""
    path = RESULTS / f"{name}.csv"
    return pd.read_csv(path).to_dict("records") if path.exists() else []


def save(
    name: str, rows: Sequence[dict[str, Any]], *, title: str, method: str, renewable: bool = False
) -> None:
    """Write one table of the performance page.

    Parameters
    ----------
    name
        The file's stem, starting with the name of the benchmark's module.
    rows
        Each has ``task``, ``input``, ``implementation`` (``OURS``, or a peer with its version),
        ``seconds``, ``threads`` and ``peak_mb``, and may have further columns. A peer is compared
        with our row of the same task, input and threads. Our rows that have a numeric ``size``
        are plotted against it, a line per task.
    title, method
        The table's heading, and a few sentences on how it was measured.
    renewable
        The command's arguments only pick rows to renew, so the page quotes it without them.
    """
    frame = pd.DataFrame(rows)
    frame.to_csv(RESULTS / f"{name}.csv", index=False, float_format="%.6g")
    module = sys.modules["__main__"].__spec__
    arguments = [] if renewable else sys.argv[1:]
    about = {
        "title": title,
        "method": method,
        "command": " ".join(["python -m", module.name if module else "benchmarks", *arguments]),
        "machine": machine(),
        "date": datetime.date.today().isoformat(),
    }
    (RESULTS / f"{name}.json").write_text(json.dumps(about, indent=2) + "\n")
    print(frame.to_string(index=False))
