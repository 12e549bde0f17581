# `make env` builds this, then lets pip add the book itself and whatever pyproject.toml asks for
# beyond these.
name: graphomics
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - pytorch-cpu=2.13
  - gensim>=4.4
  - numba>=0.61
  - numpy>=2.1
  - pandas>=2.2
  - pyarrow>=18
  - python-igraph>=0.11
  - scanpy>=1.11
  - scikit-learn>=1.6
  - scipy>=1.15
  - seaborn>=0.13
  - statsmodels>=0.14
