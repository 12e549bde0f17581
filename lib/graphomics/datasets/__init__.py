"""Public data sets, fetched once into a cache, and simulators with a known truth."""

import lazy_loader

# module -> public names; a module is imported when one of its names is first used
__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "catalogue": ["OfflineError", "cache_folder", "fetch", "fetch_all"],
        "timecourse": ["izgi", "motrpac"],
        "timecourse_simulation": ["simulate_timecourse"],
        "connectome": ["abide", "beijing", "fmri_slice", "neuromark_domains"],
        "connectome_simulation": [
            "coupled_precision",
            "simulate_cohort",
            "simulate_slice",
            "true_couplings",
        ],
        "links_graphs": [
            "blogcatalog",
            "ckm",
            "companion_plants",
            "protein_interactions",
            "vu_companions",
        ],
        "links_names": ["plant_families"],
        "links_simulation": ["planted_links", "type_shift"],
        "spatial_cells": [
            "baristaseq",
            "merfish",
            "osmfish",
            "starmap_mpfc",
            "starmap_visual",
            "xenium",
        ],
        "spatial_cortex": ["dlpfc", "published_labels"],
        "spatial_gene_sets": ["gene_sets"],
        "spatial_sections": ["SECTIONS", "section"],
        "spatial_simulation": ["layered_tissue"],
        "spatial_spots": ["breast", "her2st", "mouse_coronal", "mouse_hippocampus"],
    },
)
