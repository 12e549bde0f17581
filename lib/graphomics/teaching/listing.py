"""Show the library's own code inside a chapter."""

import inspect
import textwrap
from collections.abc import Callable
from typing import Any

from IPython.display import display


def source(*functions: Callable[..., Any]) -> None:
    """Display the installed source of functions or classes, numba kernels included."""
    listings = (inspect.getsource(getattr(each, "py_func", each)) for each in functions)
    code = "\n\n".join(textwrap.dedent(listing) for listing in listings)
    display({"text/markdown": f"```python\n{code}```"}, raw=True)
