"""Brain connectivity: sparse networks from time series, and honest classification of them."""

from graphomics.connectome.cohort import Cohort, make_cohort
from graphomics.connectome.reading import read_cohort
from graphomics.connectome.series import correlation

__all__ = ["Cohort", "correlation", "make_cohort", "read_cohort"]
