"""Check an answer to an exercise, and say what is wrong with it."""

from collections.abc import Mapping
from typing import Any

import numpy as np


def _as_array(value: Any) -> np.ndarray:
    if hasattr(value, "detach"):
        value = value.detach().cpu()
    return np.asarray(value.toarray() if hasattr(value, "toarray") else value)


def _fault(answer: Any, expected: Any, within: float) -> str | None:
    """Describe how an answer differs from the expected one; None if it does not."""
    if answer is None or answer is Ellipsis:
        return "There is no answer yet. Does your function return its result?"
    got, want = _as_array(answer), _as_array(expected)
    if got.shape != want.shape:
        return f"Your answer has shape {got.shape}; it should have shape {want.shape}."
    if got.dtype.kind in "biuf" and want.dtype.kind in "biuf":
        wrong = ~np.isclose(got, want, rtol=0, atol=within, equal_nan=True)
    else:
        wrong = np.asarray(got.astype(object) != want.astype(object))
    if not wrong.any():
        return None
    first = tuple(np.argwhere(wrong)[0].tolist())
    where = f" at position {list(first)}" if first else ""
    return f"Your answer is {got[first]}{where}; it should be {want[first]}."


def check(
    answer: Any, expected: Any, *, within: float = 1e-6, mistakes: Mapping[str, Any] | None = None
) -> None:
    """Print "Correct." or raise an AssertionError that says what is wrong.

    Parameters
    ----------
    answer, expected
        Scalars, strings, arrays, sparse matrices or tensors.
    within
        The largest absolute error allowed.
    mistakes
        Hints, each with the wrong answer that calls for it. A mistake that the check would
        accept is an error in the exercise, and is reported as one.
    """
    fault = _fault(answer, expected, within)
    for hint, wrong in (mistakes or {}).items():
        if _fault(wrong, expected, within) is None:
            raise ValueError(f"This check would accept the mistake {hint!r}.")
        if fault and _fault(answer, wrong, within) is None:
            fault = hint
    if fault:
        raise AssertionError(f"Not yet. {fault}")
    print("Correct.")
