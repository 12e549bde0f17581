"""Brain connectivity: sparse networks from time series, and honest classification of them."""

import lazy_loader

# module -> public names; a module is imported when one of its names is first used
__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "cohort": ["Cohort", "make_cohort"],
        "compression": ["CentreCompression"],
        "evaluation": ["Evaluation", "evaluate"],
        "features": [
            "Covariances",
            "SparseConnectivity",
            "connectivity",
            "to_matrix",
            "upper_triangle",
        ],
        "glasso": [
            "graphical_lasso",
            "graphical_lasso_path",
            "nodewise_lasso",
            "partial_correlation",
        ],
        "ica": ["dual_regression", "spatial_ica"],
        "penalty": ["choose_penalty"],
        "pipelines": ["METHODS", "pipeline"],
        "reading": ["read_cohort"],
        "series": ["correlation"],
        "shrunken": ["ShrunkenCentres"],
        "tangent": ["TangentSpace"],
    },
)
