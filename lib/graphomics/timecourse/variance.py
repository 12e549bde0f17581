"""Steady each gene's variance with what the other genes say.

The moment estimates are Smyth's (2004, doi:10.2202/1544-6115.1027), with a trend in the mean
and, after Phipson et al. (2016, doi:10.1214/16-AOAS920), less shrinkage for outlying genes.
"""

import numpy as np
from scipy import optimize, special

from graphomics.timecourse.localfdr import natural_splines

MOST_PRIOR_DF = 50.0


def moderate(
    variance: np.ndarray, df: np.ndarray, prior: np.ndarray, prior_df: np.ndarray
) -> np.ndarray:
    """Average a gene's own variance and the prior's, each weighted by its degrees of freedom."""
    return (df * variance + prior_df * prior) / (df + prior_df)


def variance_prior(
    variance: np.ndarray, df: np.ndarray, level: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Estimate the prior variance and its degrees of freedom for each gene.

    Parameters
    ----------
    variance, df, level : (G,)
        Residual variance, its degrees of freedom, and mean expression.
    """
    usable = (df > 0) & (variance > 0)
    if usable.sum() < 10:
        return np.zeros(len(df)), np.zeros(len(df))
    half = df[usable] / 2
    # Rounding leaves some variances nearly 0, and their logs would swamp the moments.
    floored = np.maximum(variance[usable], 1e-5 * np.median(variance[usable]))
    logs = np.log(floored) - special.digamma(half) + np.log(half)
    knots = np.unique(np.quantile(level[usable], [0.01, 0.1, 0.35, 0.7, 0.99]))
    basis = np.ones((len(df), 1))
    if usable.sum() >= 200 and len(knots) > 2:
        basis = natural_splines(np.clip(level, knots[0], knots[-1]), knots)
    trend = basis @ np.linalg.lstsq(basis[usable], logs)[0]
    scatter = np.var(logs - trend[usable], ddof=basis.shape[1])
    excess = scatter - special.polygamma(1, half).mean()
    prior_df = min(MOST_PRIOR_DF, usable.sum() / 4)
    if excess > special.polygamma(1, prior_df / 2):
        prior_df = optimize.brentq(lambda d: special.polygamma(1, d / 2) - excess, 1e-3, prior_df)
    prior = np.exp(trend + special.digamma(prior_df / 2) - np.log(prior_df / 2))
    trust = np.ones(len(df))
    trust[usable] = _typicality(special.fdtrc(2 * half, prior_df, floored / prior[usable]))
    return prior, trust * prior_df


def _typicality(tail: np.ndarray) -> np.ndarray:
    """The share of variances this large that the prior accounts for; 1 for ordinary genes."""
    order = np.argsort(tail)
    expected_over_seen = tail[order] * len(tail) / (np.arange(len(tail)) + 0.5)
    share = np.empty(len(tail))
    share[order] = np.maximum.accumulate(np.minimum(expected_over_seen, 1))
    return share
