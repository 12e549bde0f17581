"""Studies too long for a chapter, and the small tables of results that they leave."""

from graphomics.studies.runner import Study, load, names, recheck, run, status

__all__ = ["Study", "load", "names", "recheck", "run", "status"]
