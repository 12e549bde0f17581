"""Public data sets, fetched once into a cache, and simulators with a known truth."""

import lazy_loader

# module -> public names; a module is imported when one of its names is first used
__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "catalogue": ["OfflineError", "cache_folder", "fetch", "fetch_all"],
    },
)
