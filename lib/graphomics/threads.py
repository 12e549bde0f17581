"""One thread for loops of small matrix operations.

NumPy, SciPy and scikit-learn each keep a pool of threads, which spins for a while after a call.
A loop that alternates between them runs up to ten times slower on two threads than on one.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import scipy.linalg  # noqa: F401  (a pool can be found only once its library is loaded)
import sklearn  # noqa: F401
from threadpoolctl import ThreadpoolController

_pools = cache(ThreadpoolController)  # finding them takes milliseconds


@contextmanager
def one_thread(when: bool = True) -> Iterator[None]:
    """Hold the numerical libraries to one thread, in a ``with`` block or as a decorator."""
    with _pools().limit(limits=1 if when else None):
        yield
