"""Expression over time: which genes change, in which tissue, between which times."""

import lazy_loader

# module -> public names; a module is imported when one of its names is first used
__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "changes": ["METHODS", "Changes", "call_changes", "fit_changes"],
        "counts": ["log_counts"],
        "design": ["TimecourseWarning"],
        "expressed": ["fit_expressed"],
        "geo": ["read_series_matrix"],
        "localfdr": ["local_fdr"],
        "reading": ["read_experiment"],
        "times": ["order_times"],
    },
)
