"""The first code cell of every chapter; `make refresh` copies it from here."""


def install(source: str = "") -> None:
    """Install the book's library where it is missing, as in Colab, with no need to restart."""
    import importlib.metadata
    import importlib.util
    import subprocess
    import sys

    if importlib.util.find_spec("graphomics"):
        return
    if not source:
        raise ImportError("Install the library first: run `pip install .` in a clone of the book.")
    keep = {"matplotlib", "numba", "numpy", "pandas", "pillow", "scikit-learn", "scipy", "torch"}
    pins = [f"{p.name}=={p.version}" for p in importlib.metadata.distributions() if p.name in keep]
    subprocess.check_call([sys.executable, "-m", "pip", "install", "--quiet", source, *pins])
    importlib.invalidate_caches()


install()
