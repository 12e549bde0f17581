"""The exact posterior, by summing over all 2^M configurations of a gene."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from graphomics.timecourse.em import Expectation
from graphomics.timecourse.field import log_prior

CHEAP_SITES = 14  # up to here enumeration is quicker than sampling
MOST_SITES = 18


def configurations(n_sites: int) -> np.ndarray:
    """List all (2^M, M) on/off patterns, counting in binary."""
    return (np.arange(2**n_sites)[:, None] >> np.arange(n_sites)[::-1] & 1).astype(np.uint8)


def require_enumerable(n_sites: int) -> None:
    """Refuse a field with too many configurations."""
    if n_sites > MOST_SITES:
        raise ValueError(
            f"The exact solver would sum over 2^{n_sites} configurations per gene, and stops at "
            f"2^{MOST_SITES}. Use solver='gibbs'."
        )


class Enumeration:
    """The exact E step for fixed data.

    A gene's likelihood is a product over blocks of sites, so it splits into two halves. Every
    sum over configurations is then a matrix product, and no G x 2^M array is formed.

    Parameters
    ----------
    tables
        For consecutive blocks of k sites, the (G, 2^k) log likelihood of each pattern.
    """

    def __init__(self, tables: Sequence[np.ndarray]) -> None:
        sizes = [table.shape[1].bit_length() - 1 for table in tables]
        require_enumerable(sum(sizes))
        cut = int(np.abs(np.cumsum(sizes) - sum(sizes) / 2).argmin()) + 1
        self.left, self.right = (_product(t, len(tables[0])) for t in (tables[:cut], tables[cut:]))
        self.halves = configurations(sum(sizes[:cut])), configurations(sum(sizes[cut:]))
        self.states = configurations(sum(sizes))

    @classmethod
    def of_sites(cls, log_ratio: np.ndarray) -> "Enumeration":
        """Prepare for (G, M) log likelihood ratios, one per site."""
        return cls([np.column_stack([np.zeros_like(site), site]) for site in log_ratio.T])

    def expect(self, gamma: np.ndarray, beta: np.ndarray) -> Expectation:
        """Return the posterior under a field's weights."""
        prior = np.maximum(special.softmax(log_prior(self.states, gamma, beta)), 1e-200)
        prior = prior.reshape(self.left.shape[1], -1)
        left_weight = self.left * (self.right @ prior.T)
        evidence = left_weight.sum(axis=1, keepdims=True)
        right_weight = self.right * (self.left @ prior)
        posterior = np.hstack([left_weight @ self.halves[0], right_weight @ self.halves[1]])
        counts = prior * ((self.left / evidence).T @ self.right)
        return Expectation(np.minimum(posterior / evidence, 1), self.states, counts.ravel())


def _product(tables: Sequence[np.ndarray], n_genes: int) -> np.ndarray:
    """Multiply blocks into one table of likelihoods whose largest entry in each row is 1."""
    total = np.zeros((n_genes, 1))
    for table in tables:
        total = (total[:, :, None] + table[:, None, :]).reshape(n_genes, -1)
    return np.exp(np.maximum(total - total.max(axis=1, keepdims=True), -200))
