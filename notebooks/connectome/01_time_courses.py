# %% [markdown]
# # From voxels to time courses
#
# A person lies still in a scanner for six minutes and thinks of nothing much. Every few seconds the
# scanner measures blood oxygen in tens of thousands of small cubes of brain, the *voxels*. Some
# distant patches rise and fall together. Which patches are they, and what does each one do over
# time?
#
# A network with a node for every voxel would be mostly noise. This chapter boils a scan down to a
# few dozen *time courses*, which become the nodes of the networks in the rest of this part.
#
# > **Runs on:** a simulated slice with known sources, then one slice of a real scan from ABIDE.
#
# **You will be able to**
#
# - write a scan as time courses multiplied by maps;
# - explain why independent component analysis finds the maps when PCA does not;
# - tell a likely brain signal from a likely artefact;
# - use a template to get the same components, in the same order, for every person.
#
# **Before you start** you need matrix products, least squares and a rough idea of PCA.

# %% tags=["setup"]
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

# %% tags=["parameters"]
n_components = 12  # for the real slice

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter
from scipy.optimize import linear_sum_assignment
from scipy.stats import kurtosis
from sklearn.decomposition import PCA

from graphomics import datasets, plots
from graphomics.connectome import correlation, dual_regression, spatial_ica
from graphomics.connectome.plots import matrix_map
from graphomics.teaching import check, say, source, table

plots.style()

# %% [markdown]
# ## A scan is a mixture
#
# Lay the scan out as a table $X$ with a row for each of $T$ time points and a column for each of $V$
# voxels. Suppose that $M$ hidden sources are at work. Each has a fixed *map* $h_m$, which says how
# strongly each voxel takes part, and a *time course* $c_m$, which says how active it is at each
# moment. A voxel records the sum of the sources that reach it:
#
# $$
# X = \sum_{m=1}^{M} c_m h_m^\top + \text{noise} = C H + \text{noise}. \tag{1}
# $$
#
# $C$ is $T \times M$ and $H$ is $M \times V$. Take two sources on four voxels, overlapping at the
# second, and three time points.

# %%
tiny_maps = np.array([[1, 1, 0, 0], [0, 1, 1, 0]])
tiny_courses = np.array([[2, 0], [-1, 3], [-1, -3]])
tiny_scan = tiny_courses @ tiny_maps
table(
    pd.DataFrame(tiny_scan, ["time 1", "time 2", "time 3"], [f"voxel {v}" for v in (1, 2, 3, 4)]),
    digits=0,
)

# %% [markdown]
# Voxels 1 and 3 each report one source, voxel 2 reports their sum, and voxel 4 is silent. We are
# given only this table, and want the two factors back.
#
# Our simulated slice has six sources. Each is a mirrored pair of blobs, since the two halves of the
# brain tend to work together. Their time courses are *correlated*: that correlation is the
# connectivity that we want to measure later.

# %%
truth = datasets.simulate_slice(n_times=130, noise=0.3, seed=0)


# %% tags=["hide-input"]
def draw_maps(rows):
    """One row of square maps per entry of a dict."""
    fig, axes = plt.subplots(len(rows), 6, figsize=(8.5, 1.5 * len(rows)))
    for row, (name, maps) in zip(axes, rows.items(), strict=True):
        row[0].set_ylabel(name)
        for ax, values in zip(row, maps, strict=True):
            limit = np.abs(values).max()
            ax.imshow(values.reshape(truth.shape), cmap="RdBu_r", vmin=-limit, vmax=limit)
            ax.set(xticks=[], yticks=[])
            ax.spines[:].set(visible=True, color="0.8")
    return fig


plots.show(
    draw_maps({"True maps": truth.maps, "Six moments": truth.voxels[::22]}),
    "The scanner never sees a map alone. Each moment (bottom) is a different blend of all six (top), "
    "under noise. Red is positive and blue negative.",
    alt="Top: six clean images, each with two mirrored red blobs. Bottom: six noisy images in which "
    "several of those blobs appear at once, in red or blue.",
)

# %% [markdown]
# ## Why PCA is not enough
#
# Equation 1 has endless solutions: for any invertible $Q$, the pair $CQ^{-1}$ and $QH$ gives the same
# scan. PCA picks the one whose time courses are uncorrelated. That is exactly wrong for us, so it
# returns blends of the true maps.
#
# A better clue is the *shape* of a map. A real source touches few voxels, so its values are mostly
# near zero, with a long tail. Blending several sources washes the tail out and looks more like a bell
# curve. *Excess kurtosis* measures the tail:
#
# $$
# \operatorname{kurt}(h) = \operatorname{mean}(z^4) - 3, \qquad z = \frac{h - \operatorname{mean}(h)}{\operatorname{sd}(h)}. \tag{2}
# $$
#
# It is 0 for a Gaussian. Let us blend two true maps in every proportion, by turning an angle.

# %%
angles = np.linspace(-45, 135, 181)
turn = np.column_stack([np.cos(np.radians(angles)), np.sin(np.radians(angles))])
tails = kurtosis(turn @ truth.maps[[1, 3]], axis=1)
assert tails[angles == 0] > 1.8 * tails[angles == 45] < tails[angles == 90]

# %% tags=["hide-input"]
fig, ax = plt.subplots(figsize=(6, 2.8))
ax.plot(angles, tails)
ax.set_xticks([0, 45, 90], ["0°\nfirst map alone", "45°\neven blend", "90°\nsecond map alone"])
ax.set(xlabel="Angle of the blend", ylabel="Excess kurtosis", ylim=(0, None))
plots.show(
    fig,
    "The tail is longest where the blend is a pure source. Climbing this curve unmixes the maps.",
    alt="A wave with peaks at 0 and 90 degrees and a trough, about half as high, at 45 degrees.",
)

# %% [markdown]
# ## Spatial ICA
#
# *Independent component analysis* (ICA) does this climb for all maps at once. PCA first finds the
# $M$-dimensional space in which the maps lie, and FastICA then turns within that space until the maps
# are as far from Gaussian as possible, by a sturdier measure than kurtosis. It is called *spatial* ICA
# because the maps are made independent, while the time courses are left free to correlate.

# %%
source(spatial_ica)

# %% [markdown]
# ICA cannot know the order, sign or scale of the sources. To score it, we pair each true map with the
# estimate most like it.


# %%
def pair_up(reference, maps):
    """The order and signs that make `maps` most like `reference`."""
    likeness = np.corrcoef(reference, maps)[: len(reference), len(reference) :]
    rows, order = linear_sum_assignment(-np.abs(likeness))
    return order, np.sign(likeness[rows, order])


def agreement(a, b):
    """The mean correlation between matching rows."""
    return np.corrcoef(a, b).diagonal(len(a)).mean()


ica = spatial_ica(truth.voxels, 6)
pca = PCA(6, svd_solver="full").fit(truth.voxels)
found = {"PCA": (pca.components_, pca.transform(truth.voxels)), "ICA": (ica.maps, ica.courses)}
for name, (maps, courses) in found.items():
    order, signs = pair_up(truth.maps, maps)
    found[name] = (maps[order] * signs[:, None], courses[:, order] * signs)

scores = pd.DataFrame(
    {
        name: {
            "maps: correlation with the truth": agreement(truth.maps, maps),
            "time courses: correlation with the truth": agreement(truth.courses.T, courses.T),
            "connectivity: largest error": abs(
                correlation(courses) - correlation(truth.courses)
            ).max(),
        }
        for name, (maps, courses) in found.items()
    }
)
assert scores["ICA"].iloc[0] > 0.9 > 0.7 > scores["PCA"].iloc[0]
table(scores, within=0.03)

# %% tags=["hide-input"]
plots.show(
    draw_maps({"True maps": truth.maps, "PCA": found["PCA"][0], "ICA": found["ICA"][0]}),
    "PCA returns blends of the sources. ICA returns the sources.",
    alt="Three rows of six maps. The PCA row shows many red and blue blobs per map; the ICA row matches "
    "the true row, with one mirrored pair each.",
)

# %% [markdown]
# The last row of the table matters most. PCA's time courses are uncorrelated by construction, so it
# erases the connectivity. ICA keeps most of it, though not all: our maps are not perfectly
# independent, and what ICA forces out of the maps turns up in the time courses.
#
# ## A real slice
#
# Now a real scan: one slice down the middle of the head, seen from the side with the face to the
# right. We drop voxels with no signal, blur each image a little, as the paper does, and scale each
# voxel to unit variance so that a few loud ones do not dominate.

# %%
voxels, mask = datasets.fmri_slice()
images = np.zeros((len(voxels), *mask.shape))
images[:, mask] = voxels
anatomy = images.mean(axis=0)
mask = images.std(axis=0) > 0

blurred = gaussian_filter(images - anatomy, sigma=(0, 1.5, 1.5))[:, mask]
scan = blurred / blurred.std(axis=0)
real = spatial_ica(scan, n_components)

say(
    "The slice has {times} time points and {voxels:,} voxels with signal. {m} components keep "
    "{kept:.0%} of its variance.",
    times=len(scan),
    voxels=scan.shape[1],
    m=n_components,
    kept=1 - (scan - real.courses @ real.maps).var() / scan.var(),
    within={"kept": 0.01},
)

# %% tags=["hide-input"]
by_spikiness = np.argsort(-kurtosis(real.courses))
chosen = [*by_spikiness[:3], *by_spikiness[-3:]]
fig, axes = plt.subplots(4, 3, figsize=(9, 6.4), height_ratios=[3, 1, 3, 1])
for m, top, bottom in zip(chosen, axes[::2].flat, axes[1::2].flat, strict=True):
    picture = np.full(mask.shape, np.nan)
    picture[mask] = np.where(np.abs(real.maps[m]) > 1.5, real.maps[m], np.nan)
    top.imshow(np.where(mask, anatomy, np.nan), cmap="gray", origin="lower", alpha=0.6)
    top.imshow(picture, cmap="RdBu_r", vmin=-4, vmax=4, origin="lower")
    top.set(title=f"Component {m + 1}", xlim=(5, 104), ylim=(8, 82))
    top.set_axis_off()
    bottom.plot(real.courses[:, m], linewidth=0.8)
    bottom.set(xlabel="Time point", ylabel="Signal", yticks=[])
plots.show(
    fig,
    "The components of the real slice with the spikiest time courses (top) and the least spiky "
    "(bottom). Maps are coloured where they are more than 1.5 standard deviations from their mean.",
    alt="Six side views of a brain with red and blue patches in different places, and a wiggly time "
    "course under each.",
)

# %% [markdown]
# ICA separates whatever is separable, and not all of it is brain activity. A likely *neural*
# component is a smooth patch of cortex with a slow time course. A likely *artefact* hugs the rim of
# the brain, the fluid spaces or the large vessels, and its time course has spikes or a steady drift:
# head movement, breathing and the pulse all look like that.
#
# This scan is full of artefacts. The spikes near time points 60 and 150 look like a sudden
# movement of the head, and they reach several components at once. Left in, they would make those
# components look strongly connected. Real studies discard such components and time points, or the
# whole scan, before they build a network; the paper kept 64 of its 72 people.
#
# ## The same components for everyone
#
# To compare people, component 7 must mean the same thing in every scan. Separate ICA runs give no such
# promise. The remedy is a *template*: a set of maps $H_0$ found once, in many other people.
#
# *Dual regression* ([Nickerson et al. 2017](https://doi.org/10.3389/fnins.2017.00115)) fits the
# template to a person by using equation 1 twice. Hold the maps fixed and solve for the time courses,
# then hold those fixed and solve for the person's own maps:
#
# $$
# \hat C = X H_0^{+}, \qquad \hat H = \hat C^{+} X. \tag{3}
# $$
#
# The superscript $+$ is the pseudo-inverse, which solves a least-squares problem.

# %%
source(dual_regression)

# %% [markdown]
# Given the right maps for our four-voxel scan, it should return the time courses that we started
# from, $(2, -1, -1)$ and $(0, 3, -3)$.

# %%
recovered = dual_regression(tiny_scan, tiny_maps).courses
assert np.allclose(recovered, tiny_courses)
table(
    pd.DataFrame(recovered.round(6) + 0, ["time 1", "time 2", "time 3"], ["source 1", "source 2"]),
    digits=1,
)

# %% [markdown]
# A template never fits exactly. Here are ten new people whose sources sit a voxel or so from the
# template's. We score each person's components *in the order in which they come*.

# %%
rows = []
for seed in range(1, 11):
    person = datasets.simulate_slice(noise=0.3, shift=1.0, seed=seed)
    own_ica = spatial_ica(person.voxels, 6)
    guided = dual_regression(person.voxels, truth.maps)
    order, _ = pair_up(person.maps, own_ica.maps)
    rows.append(
        {
            "own ICA": agreement(person.courses.T, own_ica.courses.T),
            "own ICA, reordered with the truth": agreement(
                person.courses.T, own_ica.courses.T[order]
            ),
            "template and dual regression": agreement(person.courses.T, guided.courses.T),
        }
    )
by_person = pd.DataFrame(rows)
assert by_person.mean().iloc[2] > 0.95 > 0.7 > by_person.mean().iloc[0]
table(by_person.agg(["mean", "std"]).T.rename_axis("time courses against the truth"), within=0.08)

# %% [markdown]
# A person's own ICA finds good components in a useless order. Dual regression finds them in the
# template's order, without needing the truth.
#
# ## The paper's 53 components
#
# The paper uses the NeuroMark template ([Du et al. 2020](https://doi.org/10.1016/j.nicl.2020.102375)),
# fitted with the GIFT toolbox. Dual regression is our simpler stand-in for that fit. The template has
# 53 components, with artefacts already removed, sorted into seven *domains*, also called networks.

# %%
meanings = {
    "SC": "subcortical",
    "AU": "auditory",
    "SM": "sensorimotor",
    "VI": "visual",
    "CC": "cognitive control",
    "DM": "default mode",
    "CB": "cerebellar",
}
counts = datasets.neuromark_domains().value_counts()
table(pd.DataFrame({"domain": meanings, "components": counts}).loc[list(meanings)], digits=0)

# %% [markdown]
# So each of the paper's scans becomes a table of 130 time points by 53 components. From here on we
# call each column a *region*, whether it comes from ICA or from averaging the voxels in a patch of an
# atlas. The book's simulated cohort has the same shape and the same seven domains.

# %% tags=["hide-input"]
cohort = datasets.simulate_cohort()
series = cohort.series[0]
fig, (left, right) = plt.subplots(1, 2, figsize=(9, 3.6), width_ratios=[1.2, 1])
shown = [7, 8, 9, 16, 17, 18]
for row, region in enumerate(shown):
    left.plot(series[:, region] - 4 * row, color=plots.COLOURS[row // 3], linewidth=0.9)
left.set_yticks(-4 * np.arange(6), [f"{cohort.networks[r]} {r + 1}" for r in shown])
left.set(xlabel="Time point", title="Six of the 53 time courses")
matrix_map(correlation(series), cohort.networks, right, limit=1).set_title("Their correlations")
plots.show(
    fig,
    "One simulated person. Regions in a domain move together, but nearly every other pair is "
    "correlated too.",
    alt="Left: three blue and three orange time courses, alike within each colour. Right: a mostly red "
    "53 by 53 matrix with darker squares along the diagonal.",
)

# %% [markdown]
# Almost the whole matrix is red, although each simulated region is wired to only a handful of others.
# *The graphical lasso* is about getting that wiring back.
#
# ## Exercises
#
# ### Exercise 1: what ICA cannot know (check)
#
# You multiply one map by $-2$ and divide its time course by $-2$. What happens to the scan? What
# happens to that component's correlations with the others, and why does `spatial_ica` fix the sign of
# each map?

# %% [markdown] tags=["solution"]
# <details><summary>Solution</summary>
#
# The scan is unchanged, since the factors cancel in equation 1. The correlations keep their size but
# change sign. Without a rule for the sign, the same connection could be positive in one person and
# negative in the next, and would average to nothing.
#
# </details>

# %% [markdown]
# ### Exercise 2: time courses from overlapping maps (code)
#
# Write `time_courses(scan, maps)`, which takes a $T \times V$ scan and $M \times V$ maps and returns
# the $T \times M$ least-squares time courses: the first half of equation 3, with no centring.


# %% tags=["solution", "hide-cell"]
def time_courses(scan, maps):
    # BEGIN SOLUTION
    return scan @ np.linalg.pinv(maps)
    # END SOLUTION


# %% tags=["checker"]
check(
    time_courses(np.array([[4.0, 6, 2], [0, -2, -2]]), np.array([[1.0, 1, 0], [0, 1, 1]])),
    [[4, 2], [0, -2]],
    mistakes={
        "You summed each map's voxels, so the shared voxel carries one source into the other.": [
            [10, 8],
            [-2, -4],
        ],
        "You averaged each map's voxels, which works only if maps do not overlap.": [
            [5, 4],
            [-1, -2],
        ],
    },
)

# %% [markdown]
# ### Exercise 3: how many components? (open)
#
# Run `spatial_ica` on the simulated slice with 3, 6 and 12 components, and on the real slice with
# several seeds. What happens to the maps? Could you choose the number without knowing the truth?

# %% [markdown] tags=["solution"]
# <details><summary>Solution</summary>
#
# With too few, correlated sources are merged into one map, and the connection between them vanishes
# inside a node. With too many, the extra maps in the simulation are noise; in a real brain, large
# networks also split into parts. One check needs no truth: run ICA on each half of the time points,
# pair the maps with `pair_up`, and trust those that appear in both. The number of components sets what
# a node *is*, so networks built with different numbers cannot be compared edge by edge.
#
# </details>

# %% [markdown]
# ## Takeaways
#
# - A scan is close to a product of time courses and maps.
# - Spatial ICA finds the maps from their long tails, and leaves the time courses free to correlate.
# - Some components are artefacts, and their order, sign and scale are arbitrary.
# - A template with dual regression gives everyone the same nodes, so that networks can be compared.
