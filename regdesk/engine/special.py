"""scipy's special functions, imported on first use, as scipy is slow to load."""

from typing import Any


def special() -> Any:
    import scipy.special

    return scipy.special
