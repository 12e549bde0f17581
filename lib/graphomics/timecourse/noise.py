"""The noise in a time course's contrasts: its size per gene, and how the contrasts share it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from graphomics.timecourse.design import Design, group_means
from graphomics.timecourse.gibbs import blocks
from graphomics.timecourse.scores import cell_summaries
from graphomics.timecourse.variance import moderate, variance_prior


@dataclass(frozen=True)
class Contrasts:
    """Differences between consecutive times, scaled so that the null is multivariate t.

    Attributes
    ----------
    change : (G, M)
        The estimated difference in log expression.
    scores : (G, M)
        That difference in moderated standard errors of the complete design; NaN if untestable.
    error : (G, M)
        The scores' null scale: 1, or more for a gene with missing values.
    df : (G, B)
        Degrees of freedom of each gene's moderated variance in each tissue.
    widening : (M,)
        The factor by which each site's null was widened for correlation between genes.
    same_animal, same_visit : (B, B)
        Noise correlation between samples of one animal, and the extra when taken at one time.
    """

    design: Design
    change: np.ndarray
    scores: np.ndarray
    error: np.ndarray
    df: np.ndarray
    widening: np.ndarray
    same_animal: np.ndarray
    same_visit: np.ndarray

    @property
    def linked(self) -> bool:
        """Whether noise is shared between tissues."""
        return bool(np.triu(self.same_animal + self.same_visit, 1).any())

    @property
    def site_df(self) -> np.ndarray:
        """(G, M) the degrees of freedom of each score."""
        return self.df[:, self.design.sites[:, 0]]

    def p_values(self) -> np.ndarray:
        """Return (G, M) two-sided p-values of the moderated t statistics, taken one by one."""
        return 2 * special.stdtr(self.site_df, -np.abs(self.scores) / self.error)

    def covariance(self, genes: slice | np.ndarray, tissues: list[int]) -> tuple[np.ndarray, ...]:
        """Return the null covariance of some tissues' m scores, per pattern of missing values.

        Returns
        -------
        pattern : (genes,)
            Each gene's position along the next array's first axis.
        covariance : (patterns, m, m)
            An untestable score has a row and column of zeros.
        """
        design = self.design
        columns = np.isin(design.tissue, tissues)
        sites = np.isin(design.sites[:, 0], tissues)
        testable = ~np.isnan(self.scores[genes][:, sites])
        observed = ~np.isnan(design.values[genes][:, columns])
        first, pattern = distinct_rows(np.hstack([observed, testable]))
        complete = np.ones((1, columns.sum()), dtype=bool)
        covariance = self._propagate(np.vstack([complete, observed[first]]), tissues)
        scale = testable[first] / np.sqrt(np.diag(covariance[0]))
        return pattern, covariance[1:] * scale[:, :, None] * scale[:, None, :]

    def _propagate(self, observed: np.ndarray, tissues: list[int]) -> np.ndarray:
        """Carry the samples' correlation through to the contrasts, for (P, n) masks."""
        design = self.design
        columns = np.isin(design.tissue, tissues)
        tissue, cell, subject = (a[columns] for a in (design.tissue, design.cell, design.subject))
        visit = subject * len(design.times) + design.cells[cell, 1]
        owners = design.sites[np.isin(design.sites[:, 0], tissues), 0]
        weights = [
            _contrast_weights(observed[:, own], cell[own], subject[own], self.same_animal[b, b])
            for b, own in ((b, tissue == b) for b in tissues)
        ]
        total = np.zeros((len(observed), len(owners), len(owners)))
        for source, correlation in [(subject, self.same_animal), (visit, self.same_visit)]:
            if correlation.any():
                member = _indicators(source)
                loads = np.hstack(
                    [w @ member[tissue == b] for b, w in zip(tissues, weights, strict=True)]
                )
                total += loads @ loads.mT * correlation[np.ix_(owners, owners)]
        return total


def measure_contrasts(design: Design) -> Contrasts:
    """Estimate every contrast and its noise, using each gene's observed samples."""
    same_animal, same_visit = subject_correlations(design)
    parts = [_one_tissue(design, b, same_animal[b, b]) for b in range(len(design.tissues))]
    change, scores, error, df, widening = (np.hstack(part) for part in zip(*parts, strict=True))
    contrasts = Contrasts(design, change, scores, error, df, widening, same_animal, same_visit)
    return replace(contrasts, scores=scores / widening)


def subject_correlations(design: Design) -> tuple[np.ndarray, np.ndarray]:
    """Estimate `Contrasts.same_animal` and `same_visit` from residuals, pooled over genes."""
    n_tissues, tissue, time = len(design.tissues), design.tissue, design.cells[design.cell, 1]
    related = design.subject[:, None] == design.subject
    if related.sum() == len(tissue):
        return np.zeros((n_tissues, n_tissues)), np.eye(n_tissues)
    mean, count, squares = cell_summaries(design)
    member, own = _indicators(tissue), _indicators(design.cells[:, 0])
    variance = squares @ own / np.maximum(np.maximum(count - 1, 0) @ own, 1)
    typical = [np.median(v[v > 0]) if v.any() else 1 for v in variance.T]
    residual = np.nan_to_num(design.values - mean[:, design.cell])
    residual /= np.sqrt(variance + typical)[:, tissue]  # so that a few noisy genes do not decide
    seen = ((count[:, design.cell] > 1) & ~np.isnan(design.values)).astype(float)
    products = residual.T @ residual / np.maximum(seen.T @ seen, 1)
    # Subtracting cell means shrinks every product by a factor that the design fixes.
    same_cell = design.cell[:, None] == design.cell
    centring = np.eye(len(tissue)) - same_cell / same_cell.sum(axis=1)

    def pooled(pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        shrunk = centring @ pairs @ centring * pairs * (seen.T @ seen > 0)
        total = member.T @ shrunk @ member
        return member.T @ (products * pairs) @ member / np.maximum(total, 1e-9), total > 1e-6

    together, measured = pooled(related & (time[:, None] == time))
    apart, repeated = pooled(related & (time[:, None] != time))
    sd = np.sqrt(np.where(np.diag(together) > 0, np.diag(together), 1))
    same_animal = _at_least(apart * repeated / np.outer(sd, sd), 0)
    same_visit = together * measured / np.outer(sd, sd) - same_animal * measured
    np.fill_diagonal(same_visit, 1 - np.diag(same_animal))
    same_visit = _at_least(same_visit, 0.02)
    sd = np.sqrt(np.diag(same_animal + same_visit))
    return same_animal / np.outer(sd, sd), same_visit / np.outer(sd, sd)


def chance_widening(residual: np.ndarray, df: int) -> float:
    """Return how much wider than its theory a null histogram can be, by chance.

    Genes that move together make the whole histogram breathe. The (G, n) residuals hold `df`
    contrasts that are null for certain, and their eigenvalues say how much its variance varies.
    """
    norms = np.linalg.norm(residual, axis=1)
    unit = residual[norms > 0] / norms[norms > 0, None]
    if len(unit) == 0:
        return 1.0
    eigenvalues = np.linalg.eigvalsh(unit.T @ unit)[-df:]
    excess = np.var(eigenvalues / eigenvalues.mean()) - df / len(unit)
    return float(np.sqrt(1 + 2 * np.sqrt(2 * max(excess, 0) / (df + 2))))  # two SDs above 1


def distinct_rows(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return one position of each distinct Boolean row, and every row's number among them."""
    packed = np.ascontiguousarray(np.packbits(mask, axis=1))
    rows = packed.view(f"V{packed.shape[1]}").ravel()
    return np.unique(rows, return_index=True, return_inverse=True)[1:]


def _one_tissue(design: Design, tissue: int, repeat: float) -> tuple[np.ndarray, ...]:
    """Fit one tissue by generalised least squares; `repeat` correlates an animal's samples."""
    own = design.tissue == tissue
    values, subject = design.values[:, own], design.subject[own]
    cell = design.cell[own] - design.cell[own].min()
    observed = ~np.isnan(values)
    filled = np.where(observed, values, 0)
    mean, count = group_means(values, cell)
    spread = np.empty((len(values), cell.max()))
    for genes in blocks(len(values), 1 + 4_000_000 // (len(cell) * count.shape[1])):
        first, pattern = distinct_rows(observed[genes])
        weights, covariance = _cell_weights(observed[genes][first], cell, subject, repeat)
        mean[genes] = (weights[pattern] @ filled[genes, :, None])[..., 0]
        spread[genes] = _difference_sd(covariance)[pattern]
    complete = _difference_sd(_cell_weights(np.ones((1, len(cell))), cell, subject, repeat)[1])

    # Take out the part of each animal's mean residual that its samples share.
    residual = (filled - mean[:, cell]) * observed
    animal = _indicators(subject)
    visits = np.maximum(observed @ animal, 1)
    shared = (1 - np.sqrt((1 - repeat) / (1 - repeat + repeat * visits))) / visits
    residual -= (residual @ animal * shared) @ animal.T * observed
    residual[np.abs(residual) < 1e-9] = 0
    df = np.maximum(count - 1, 0).sum(axis=1)
    variance = (residual**2).sum(axis=1) / (1 - repeat) / np.maximum(df, 1)

    level = filled.sum(axis=1) / np.maximum(observed.sum(axis=1), 1)
    prior, prior_df = variance_prior(variance, df, level)
    change = np.diff(np.where(count > 0, mean, np.nan), axis=1)
    with np.errstate(invalid="ignore"):
        sd = np.sqrt(moderate(variance, df, prior, prior_df))
    varies = (variance > 0) | (np.abs(change) > 1e-9).any(axis=1)
    scores = change / complete / np.where(varies & (df > 0) & (sd > 0), sd, np.nan)[:, None]
    error, total_df = np.where(np.isnan(scores), 1, spread / complete), np.maximum(df + prior_df, 1)
    ceiling = chance_widening(residual, int(max(df.max(), 1)))
    widening = [np.clip(_central_width(t, total_df), 1, ceiling) for t in np.abs(scores / error).T]
    return change, scores, error, total_df[:, None], np.array(widening)


def _central_width(t: np.ndarray, df: np.ndarray) -> float:
    """The median of |t| over the median that its null distribution would give."""
    seen = ~np.isnan(t)
    return np.median(t[seen]) / special.stdtrit(np.median(df[seen]), 0.75) if seen.any() else 1


def _cell_weights(
    observed: np.ndarray, cell: np.ndarray, subject: np.ndarray, repeat: float
) -> tuple[np.ndarray, np.ndarray]:
    """For (P, n) masks, the (P, T, n) weights that give cell means, and the means' covariance."""
    member = _indicators(cell)
    weighted = member.T * observed[:, None, :]
    if repeat > 0:  # the inverse of an equicorrelated block has a closed form
        animal = _indicators(subject)
        shared = repeat / (1 - repeat + repeat * (observed @ animal))
        weighted -= (weighted @ animal * shared[:, None, :]) @ animal.T * observed[:, None, :]
    empty = np.eye(member.shape[1]) * (observed @ member == 0)[:, None, :]
    inverse = np.linalg.inv(weighted @ member + empty)
    return inverse @ weighted, inverse * (1 - repeat)


def _contrast_weights(
    observed: np.ndarray, cell: np.ndarray, subject: np.ndarray, repeat: float
) -> np.ndarray:
    return np.diff(_cell_weights(observed, cell, subject, repeat)[0], axis=1)


def _difference_sd(covariance: np.ndarray) -> np.ndarray:
    differences = np.diff(np.diff(covariance, axis=1), axis=2)
    return np.sqrt(np.diagonal(differences, axis1=1, axis2=2))


def _indicators(codes: np.ndarray) -> np.ndarray:
    return (codes[:, None] == np.unique(codes)).astype(float)


def _at_least(matrix: np.ndarray, floor: float) -> np.ndarray:
    """Raise a symmetric matrix's eigenvalues to a floor."""
    values, vectors = np.linalg.eigh(matrix)
    return matrix if values[0] >= floor else vectors * np.maximum(values, floor) @ vectors.T
