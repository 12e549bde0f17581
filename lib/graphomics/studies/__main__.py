"""Bring the studies' tables up to date: ``python -m graphomics.studies``."""

import argparse

from graphomics import studies

parser = argparse.ArgumentParser(prog="python -m graphomics.studies", description=__doc__)
parser.add_argument("names", nargs="*", help="studies to run (default: all)")
parser.add_argument("--jobs", type=int, default=-1, help="processes (default: one per core)")
parser.add_argument("--scheduler", help="address of a Dask scheduler")
parser.add_argument("--retry", action="store_true", help="also repeat the runs that failed")
arguments = parser.parse_args()
for name in arguments.names or studies.names():
    studies.run(name, arguments.jobs, arguments.scheduler, arguments.retry)
    print(f"{name}: {studies.status(name)['done']} runs stored")
