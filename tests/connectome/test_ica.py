import numpy as np
import pytest

from graphomics import datasets
from graphomics.connectome import dual_regression, spatial_ica


def likeness(a, b):
    return np.corrcoef(a, b)[: len(a), len(a) :]


@pytest.mark.parametrize("seed", range(3))
def test_ica_recovers_known_sources_with_their_signs(seed):
    truth = datasets.simulate_slice(seed=seed)
    found = spatial_ica(truth.voxels + 100 * np.arange(1600), 6, seed)
    partner = likeness(truth.maps, found.maps).argmax(axis=1)
    assert likeness(truth.maps, found.maps[partner]).diagonal().min() > 0.75
    assert likeness(truth.courses.T, found.courses.T[partner]).diagonal().min() > 0.9


def test_dual_regression_is_exact_without_noise():
    truth = datasets.simulate_slice(noise=0)
    found = dual_regression(truth.voxels, truth.maps)
    np.testing.assert_allclose(found.maps, truth.maps, atol=1e-9)
    np.testing.assert_allclose(found.courses, truth.courses - truth.courses.mean(axis=0), atol=1e-9)


def test_dual_regression_moves_a_template_towards_the_person():
    template, person = datasets.simulate_slice().maps, datasets.simulate_slice(noise=0.1, shift=1.5)
    found = dual_regression(person.voxels, template).maps
    assert likeness(person.maps, found).trace() > likeness(person.maps, template).trace() + 0.3


def test_bad_input_is_named():
    voxels = datasets.simulate_slice().voxels
    with pytest.raises(ValueError, match="time points by many more voxels"):
        spatial_ica(voxels.T, 6)
    with pytest.raises(ValueError, match="from 1 to 129"):
        spatial_ica(voxels, 130)
    with pytest.raises(ValueError, match="one grid and mask"):
        dual_regression(voxels, np.ones((6, 100)))
