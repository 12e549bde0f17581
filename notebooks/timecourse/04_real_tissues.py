# %% [markdown]
# # Real tissues
#
# Do a mouse's organs grow up in step? Does exercise change two muscles in the same way? We put the three
# methods of this part to both questions. There is no list of true changes to score them against, so we
# also need other ways to earn trust: looking at the genes, and shuffling the labels.
#
# > **Runs on:** real data, but not the paper's. It used the GEO series GSE77943, which the book does not
# > include; the last section shows how to run such a series. In its place we use ageing mice from Izgi and
# > colleagues ([2022](https://doi.org/10.7554/eLife.68048)), and trained rats from the MoTrPAC study. The
# > shuffles come from a stored study.
#
# **You will be able to**
#
# - run all three methods on an expression table, and read their warnings;
# - interpret fitted couplings, and say what else could have produced them;
# - check a list of calls by shuffling labels and planting changes;
# - load a series from GEO.
#
# **Before you start** read the simulation study.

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
series_matrix = ""  # a GEO series matrix for the last section; empty writes a simulated one
tissue_trait = ""  # its traits for tissue and time; empty finds them by their usual names
time_trait = ""

# %%
import tempfile
import warnings
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import stats

from graphomics import datasets, plots, studies, timecourse
from graphomics.teaching import check, claim, say, table
from graphomics.timecourse.plots import local_fdr_fit, trajectories

plots.style()
warnings.simplefilter("ignore", timecourse.TimecourseWarning)  # we read them from fit.notes

# %% [markdown]
# ## Four tissues across a life
#
# Izgi and colleagues sequenced the RNA of four tissues from mice of all ages, from newborn to very old. Like the
# paper, we use three ages: *young* up to 15 days, *adult* up to 150 days, and *old* beyond. The same mice
# gave every tissue, which the sample sheet records in its `subject` column.

# %%
expression, samples = datasets.izgi()
table(pd.crosstab(samples["tissue"], samples["time"]))

# %% [markdown]
# We fit the paper's field as it did, with 20 iterations of Monte Carlo EM and 500 + 1,500 sweeps in each.

# %%
NAMES = {"empirical-bayes": "empirical Bayes", "paper": "the paper's field", "joint": "the default"}


def analyse(expression, samples, paper_solver="auto"):
    solvers = {"empirical-bayes": "auto", "paper": paper_solver, "joint": "auto"}
    return {
        method: timecourse.fit_changes(expression, samples, method, solver=solver)
        for method, solver in solvers.items()
    }


def count_calls(fits):
    summaries = {
        NAMES[m]: fit.summary().set_index(["tissue", "start", "end"]) for m, fit in fits.items()
    }
    return pd.DataFrame({name: rows["up"] + rows["down"] for name, rows in summaries.items()})


mice = analyse(expression, samples, paper_solver="gibbs")
counts = count_calls(mice)
table(counts, within=400)

# %% [markdown]
# All three agree on the large picture. Growing up changes a great many genes in every tissue, and growing
# old changes far fewer by enough to be seen in six mice. About those few they disagree: the default is
# much the most reluctant to call them.
#
# Every fit also keeps `notes` on what it left out or doubts. Here are those of the paper's field.

# %%
say("> {notes}", notes=" ".join(mice["paper"].notes), within=np.inf)

# %% [markdown]
# We will try a more flexible spline below. First, the paper's comparison.

# %% tags=["hide-input"]
called = {method: fit.called() for method, fit in mice.items()}
bayes, paper, joint = (called[method] for method in NAMES)
thresholds = {method: 1 - fit.posterior[called[method]].min() for method, fit in mice.items()}
assert paper.sum() > 1.1 * bayes.sum() and thresholds["paper"] > thresholds["empirical-bayes"]
claim(
    "mrf",
    "On GSE77943 the field makes 30,605 calls and empirical Bayes 13,273, with 11,149 in common.",
    "The series is public, but is not among the book's data, and the paper does not give its preprocessing.",
    data="GSE77943, not run",
    verdict="cannot be tested",
)
claim(
    "mrf",
    "On real tissues the field calls more changes than empirical Bayes, including most of the latter's.",
    "It makes {paper:,} calls against {bayes:,}, or {ratio:.1f} times as many where the paper has 2.3. They "
    "include {overlap:.0%} of the latter's, where the paper has 84%. More calls need not be more true calls.",
    data="Izgi's ageing mice, in place of GSE77943",
    verdict="reproduced",
    paper=paper.sum(),
    bayes=bayes.sum(),
    ratio=paper.sum() / bayes.sum(),
    overlap=(paper & bayes).sum() / bayes.sum(),
    within={"paper": 300, "bayes": 30, "ratio": 0.02, "overlap": 0.01},
)
claim(
    "mrf",
    "The field calls more because its threshold on the local fdr is higher (0.46 against 0.32).",
    "The thresholds are {paper:.2f} and {bayes:.2f}. At the threshold of empirical Bayes, the field would "
    "keep {kept:.0%} of its lead.",
    data="Izgi's ageing mice, in place of GSE77943",
    verdict="partly",
    paper=thresholds["paper"],
    bayes=thresholds["empirical-bayes"],
    kept=(np.sum(1 - mice["paper"].posterior <= thresholds["empirical-bayes"]) - bayes.sum())
    / (paper.sum() - bayes.sum()),
    within={"paper": 0.02, "bayes": 0.01, "kept": 0.05},
)
say(
    "The default makes {n:,} calls, and the paper's field shares {shared:.0%} of them.",
    n=joint.sum(),
    shared=(joint & paper).sum() / joint.sum(),
    within={"n": 1000, "shared": 0.03},
)

# %% [markdown]
# ### Look at the genes
#
# A count cannot tell you whether a call is sensible. In the top row are the first three genes that all
# methods call in every tissue as the mice grow up. Below them are the first three with a change
# between adult and old that the paper's field is sure of, and the default thinks unlikely.

# %% tags=["hide-input"]
ageing = (counts.index.get_level_values("end") == "old")[None, :]
agreed = (bayes & paper & joint | ageing).all(axis=1)
disputed = (ageing & (mice["paper"].posterior > 0.95) & (mice["joint"].posterior < 0.2)).any(axis=1)
genes = [*expression.index[agreed][:3], *expression.index[disputed][:3]]
plots.show(
    trajectories(expression, samples, mice["paper"].calls(), genes),
    "Dots are mice, and bold lines are the calls of the paper's field.",
    alt="Six panels of log expression at three ages in four tissues. In the top row every tissue has a bold "
    "first step. In the bottom row a few second steps are bold.",
)

# %% [markdown]
# The top row shows what real changes look like: the mice of one age lie apart from those of the next. But the
# disputed calls do not look absurd either. The default may well be missing real changes here. It learns that
# changes are rare in this interval, and asks for more evidence. It also widens its null when many genes move
# together, because with so few mice that can happen by chance. The eye cannot settle the matter; the controls
# at the end of this chapter will measure what the caution costs.
#
# ### What the couplings say
#
# Here are the fitted parameters. The default also lets each pair of tissues depart from the shared value,
# which `couplings()` would show.

# %%
table(pd.DataFrame({NAMES[m]: mice[m].parameters for m in ("paper", "joint")}), within=0.25)

# %% [markdown]
# Tissues are coupled positively: a gene that changes in one tends to change in the others. The coupling in
# time is *negative*, which is less profound than it looks. Most changes fall in the first interval, so the
# commonest pattern is on and then off. The paper's field has a single $\gamma$ for both intervals, and a
# negative coupling is its only way to produce that pattern. A fitted coupling describes the data through a
# model, and takes up whatever else the model leaves out.
#
# ### Which null?
#
# Both of the z-score methods rest on the histogram.

# %% tags=["hide-input"]
variants = {
    "theoretical null": {},
    "theoretical null, 15 df spline": {"df": 15},
    "empirical null": {"null": "empirical"},
}
refits = {
    name: timecourse.fit_changes(expression, samples, "paper", **options)
    for name, options in variants.items()
}
fig, axes = plt.subplots(1, 2, figsize=(9, 3.2), sharey=True)
for ax, name in zip(axes, ["theoretical null", "empirical null"], strict=True):
    local_fdr_fit(refits[name].two_groups, ax).set_title(name)
plots.show(
    fig,
    "The same z-scores under two nulls. Everything above the dashed curve counts as real change.",
    alt="Two copies of a wide histogram. On the left a narrow null curve leaves broad shoulders unexplained. "
    "On the right a wide null curve covers almost everything.",
)

# %% tags=["hide-input"]
totals = [int(fit.called().sum()) for fit in refits.values()]
assert totals[2] < totals[0] / 2
claim(
    "mrf",
    "The posterior is sensitive to the choice of hyperparameters.",
    "The field makes {base:,} calls with the theoretical null, {spline:,} with a more flexible spline, and "
    "{empirical:,} with an empirical null.",
    data="Izgi's ageing mice, in place of GSE77943",
    verdict="reproduced",
    base=totals[0],
    spline=totals[1],
    empirical=totals[2],
    within=100,
)

# %% [markdown]
# The choice of null matters far more than the choice of method. Here we have good reason to keep the
# theoretical one. A newborn and an adult really do differ in a large share of their genes, which is the
# case in which the empirical null fails.
#
# ## Fat and two muscles under training
#
# The MoTrPAC study ran rats on treadmills for one, two, four or eight weeks, beside sedentary controls,
# which we place at time 0. We take fat and two leg muscles. We analyse each sex on its own, so that sex does
# not count as noise. The muscles form one group of tissues and fat another, just as the paper sets the
# pancreas apart. To save time, the paper's field uses the exact E step here.

# %%
rats = {sex: datasets.motrpac(sex) for sex in ("female", "male")}
trained = {sex: analyse(*tables) for sex, tables in rats.items()}
by_sex = {sex: count_calls(fits).sum() for sex, fits in trained.items()}
table(pd.DataFrame(by_sex).T, within=5)

# %% tags=["hide-input"]
say(
    "The default's test of “nothing changes” gives p = {female:.2f} in females and {male:.2f} in males.",
    **{sex: fits["joint"].global_p for sex, fits in trained.items()},
    within=0.005,
)

# %% [markdown]
# Next to nothing is called. The paper's field nevertheless reports couplings, and they are instructive.

# %%
fitted = pd.DataFrame({sex: fits["paper"].parameters for sex, fits in trained.items()})
assert (fitted.idxmax() == "beta_time").all()
table(fitted, within=0.02)

# %% [markdown]
# Its strongest coupling is the one in time, and it is tempting to conclude that responses to training
# persist. But this is just what the last chapter taught us to expect from *noise*, when consecutive intervals
# share their animals.
#
# Does training do nothing, then? No: we asked a poor question. Adaptation is gradual, and these methods test
# only one step at a time. Having seen that, we ask a second question, and compare the sedentary rats directly
# with those that trained for eight weeks.

# %%
ends = {}
for sex, (levels, sheet) in rats.items():
    kept = sheet[sheet["time"].isin([0, 8])]
    ends[sex] = analyse(levels[kept.index], kept)
by_tissue = {sex: count_calls(fits).droplevel(["start", "end"]) for sex, fits in ends.items()}
table(pd.concat(by_tissue, names=["sex"]), within=40)

# %% tags=["hide-input"]
fig, axes = plt.subplots(1, 2, figsize=(9, 3), sharey=True)
PAIRS = {"beta[muscle, muscle]": "muscle with muscle", "beta[fat, muscle]": "fat with muscle"}
couplings = pd.DataFrame(
    {(method, sex): ends[sex][method].parameters for method in ("paper", "joint") for sex in ends}
).loc[list(PAIRS)]
assert (couplings.iloc[0] > couplings.iloc[1]).all()
for ax, method in zip(axes, ("paper", "joint"), strict=True):
    couplings[method].rename(index=PAIRS).T.plot.bar(ax=ax, rot=0, legend=method == "paper")
    ax.set(title=NAMES[method], ylabel="coupling")
plots.show(
    fig,
    "Eight weeks of training against none. In both sexes and both models, the two muscles are coupled more "
    "strongly to each other than to fat.",
    alt="Two bar charts. In every pair of bars, muscle with muscle is the taller, most of all in females.",
)

# %% tags=["hide-input"]
claim(
    "mrf",
    "The coupling between groups of tissues is far smaller than the coupling within a group.",
    "From 0 to 8 weeks, the paper's field gives {a:.2f} between fat and muscle against {b:.2f} between muscles "
    "in females, and {c:.2f} against {d:.2f} in males. Over all five times the order holds in males, but not "
    "in females ({e:.2f} against {f:.2f}).",
    data="MoTrPAC rats, fat and two muscles, in place of the paper's tissues",
    verdict="partly",
    a=couplings["paper", "female"].iloc[1],
    b=couplings["paper", "female"].iloc[0],
    c=couplings["paper", "male"].iloc[1],
    d=couplings["paper", "male"].iloc[0],
    e=fitted.loc["beta[fat, muscle]", "female"],
    f=fitted.loc["beta[muscle, muscle]", "female"],
    within=0.02,
)

# %% [markdown]
# With a single interval there is no coupling in time to be fooled, and the picture makes biological sense.
# It rests on a few hundred changes at most, so trust the order of the bars more than their heights.
#
# ## Shuffle the labels
#
# Deal the time labels out to the animals at random, keeping each animal's tissues together. The data keep
# all their real awkwardness, but time now means nothing, so every call is false. A method that holds its FDR
# at 5% should make a call in at most 5% of shuffles.

# %%
shuffles = studies.load("timecourse_shuffles")
assert shuffles["error"].isna().all()
studies.recheck("timecourse_shuffles", {"paper_calls": 5, "global_p": 0.01}, data="Izgi", seed=100)
plain = shuffles.query("planted == 0").set_index("data")
made = pd.DataFrame({name: plain[f"{method}_calls"] for method, name in NAMES.items()})
control = {
    "shuffles with a call": (made > 0).groupby("data").sum(),
    "most calls": made.groupby("data").max(),
}
table(pd.concat(control, axis=1))

# %% tags=["hide-input"]
sentences = []
for name, column in made.items():
    interval = stats.binomtest(int((column > 0).sum()), len(column)).proportion_ci()
    sentences.append(
        f"{name} in {(column > 0).mean():.0%} ({interval.low:.0%} to {interval.high:.0%})"
    )
say(
    "Each data set was shuffled {n} times. Over all three, with 95% intervals, calls were made by {rates}.",
    n=len(made.loc["Izgi"]),
    rates="; by ".join(sentences),
)
assert made["the default"].eq(0).all() and made["the paper's field"].max() > 1000

# %% [markdown]
# Look at the size of the lists as well as their number. When empirical Bayes errs, it makes a few false calls.
# When the paper's field errs, it can make thousands: many genes move together in real tissue, and the field
# takes one unlucky grouping of animals for widespread agreement. The default made no call, because its test of
# “nothing changes” allows for that correlation.
#
# A method that never called anything would pass that test too. So the study also *plants* changes in
# shuffled data: steps of two standard deviations at a tenth of the sites of 1,500 genes, in the pattern of
# HMM 0.2. The truth is then known, and the noise is real.

# %% tags=["hide-input"]
planted = shuffles.query("planted > 0").groupby("data")
scores = {
    name: pd.DataFrame(
        {
            "sensitivity": planted[f"{method}_sensitivity"].mean(),
            "FDR": planted[f"{method}_fdr"].mean(),
            "±": stats.t.ppf(0.975, planted.size() - 1) * planted[f"{method}_fdr"].sem(),
            "runs with no call": planted[f"{method}_calls"].agg(lambda calls: (calls == 0).sum()),
            "runs": planted.size(),
        }
    )
    for method, name in NAMES.items()
}
table(
    pd.concat(scores, names=["method"]).swaplevel().sort_index(level=0, sort_remaining=False),
    digits=3,
)

# %% [markdown]
# In the rats, the default finds the most and errs the least, while the paper's field exceeds its FDR. In the
# mice, we see the price of caution: in most runs the default calls *nothing*, although the changes are real.
# Shuffling mixes newborn with old mice, which turns all of development into noise that thousands of genes
# share. Against that, its global test is often unconvinced. Read an empty list from the default as “not
# shown”, and never as “nothing changes”.
#
# None of this speaks to the promise in the paper's title.

# %% tags=["hide-input"]
claim(
    "mrf",
    "The extra calls are biologically meaningful, and serve the early diagnosis of type 2 diabetes.",
    "The paper names no gene and evaluates no diagnosis, so there is no result to repeat.",
    data="no data",
    verdict="cannot be tested",
)

# %% [markdown]
# ## Running a GEO series
#
# On a series' page at GEO, download the *Series Matrix File*. For microarrays, it usually holds both the
# expression table and each sample's traits. Set `series_matrix`, at the top of this notebook, to its path. If
# the traits have unusual names, set `tissue_trait` and `time_trait` too; the error message lists those that
# the file has. From a terminal:
#
# ```bash
# papermill 04_real_tissues.ipynb geo.ipynb -p series_matrix GSE77943_series_matrix.txt.gz
# ```
#
# With no path given, we write a small *simulated* experiment in GEO's layout, to show the steps.


# %% tags=["hide-input"]
def simulated_series(folder):
    sim = datasets.simulate_timecourse(n_genes=500)
    fields = [
        ["!Series_title", "A simulated time course"],
        ["!Sample_geo_accession", *sim.samples.index],
        ["!Sample_characteristics_ch1", *(f"tissue: {name}" for name in sim.samples["tissue"])],
        ["!Sample_characteristics_ch1", *(f"age: {weeks} weeks" for weeks in sim.samples["time"])],
        ["!series_matrix_table_begin"],
    ]
    head = "".join("\t".join(line) + "\n" for line in fields)
    body = sim.expression.to_csv(sep="\t", index_label="ID_REF", lineterminator="\n")
    path = Path(folder, "simulated_series_matrix.txt")
    path.write_text(head + body + "!series_matrix_table_end\n")
    return path


# %%
with tempfile.TemporaryDirectory() as folder:
    path = series_matrix or simulated_series(folder)
    series = timecourse.read_experiment(path, tissue=tissue_trait, time=time_trait)
table(count_calls(analyse(series.expression, series.samples)), within=5)

# %% [markdown]
# Read `series.notes` to see how the file was understood. A series often holds several strains, diets or
# sexes. Keep one of them before you fit, or their differences will count as noise:
# `timecourse.read_series_matrix(path).samples` lists every trait. For a full report on your own data, use
# the notebook *Your time course*.
#
# ## Exercises
#
# ### Exercise 1: the unit of shuffling (check)
#
# Why did we shuffle animals, and not the samples of each tissue separately? Which would be easier for the
# paper's field to pass?

# %% [markdown] tags=["solution"]
# <details><summary>Solution</summary>
#
# An unusual mouse is unusual in all its tissues, and in the real experiment these all fall at one time. That
# can make tissues agree when nothing has changed. Shuffling each tissue separately would destroy this shared
# noise along with the signal, and give an easier test than the real data pose. A shuffle should break only
# the link that is being tested.
#
# </details>

# %% [markdown]
# ### Exercise 2: do the tissues move the same way? (code)
#
# A state says that a gene changed, and not in which direction. Write `same_direction(change, called)` for
# two arrays of shape (genes, 2), with a column per tissue. Of the genes called in both, it should return the
# share whose changes have the same sign.


# %% tags=["solution", "hide-cell"]
def same_direction(change, called):
    # BEGIN SOLUTION
    both = change[called.all(axis=1)]
    return np.mean(both[:, 0] * both[:, 1] > 0)
    # END SOLUTION


# %% tags=["checker"]
toy_change = np.array([[2, 1], [-1, -3], [1, -2], [3, 2], [1, -1], [-2, 1], [1, -4]])
toy_called = np.array([[1, 1], [1, 1], [1, 1], [1, 1], [1, 0], [0, 1], [0, 0]], dtype=bool)
check(
    same_direction(toy_change, toy_called),
    3 / 4,
    mistakes={
        "Use only the genes that are called in both tissues.": 3 / 7,
        "A gene must be called in both tissues, and two falls also agree.": 1 / 2,
    },
)

# %% [markdown]
# ### Exercise 3: information left on the table (open)
#
# Apply your function to each pair of the mice's tissues, between young and adult. Does the result suggest a
# better field?

# %% tags=["solution", "hide-cell"]
growing = mice["joint"].change[:, ::2], joint[:, ::2]
tissues = mice["joint"].design.tissues
agreement = {
    f"{tissues[a]} and {tissues[b]}": same_direction(*(array[:, [a, b]] for array in growing))
    for a, b in zip(*np.triu_indices(4, 1), strict=True)
}
assert min(agreement.values()) > 0.55
table(pd.Series(agreement, name="same direction"), within=0.03)

# %% [markdown] tags=["solution"]
# <details><summary>Solution</summary>
#
# Every pair agrees more often than the half that chance would give. Neither field uses this: a rise in the
# lung supports a fall in the liver as much as a rise. Three states, down, unchanged and up, would capture it,
# at the price of $3^M$ configurations in place of $2^M$.
#
# </details>

# %% [markdown]
# ## Takeaways
#
# - On real tissues the paper's field calls more than empirical Bayes, as the paper says. On shuffled labels it
#   can also call thousands of changes that do not exist.
# - The choice of null, and of which times to compare, can matter more than the choice of method.
# - A fitted coupling takes up whatever the model leaves out. Ask what else could produce it before you give it
#   a biological meaning.
# - Shuffles measure false alarms, and planted changes measure what caution costs. Run both.
