"""scipy's special functions, imported on first use, as scipy is slow to load."""

import importlib.util
import sys
from functools import cache
from typing import Any

import numpy as np


@cache
def special() -> Any:
    # scipy copies every name that numpy has, which would load these two for nothing: a third of its time.
    for name in ("f2py", "testing"):
        _load_when_used(name)
    import scipy.special

    return scipy.special


def _load_when_used(part_of_numpy: str) -> None:
    name = f"numpy.{part_of_numpy}"
    if name not in sys.modules and (spec := importlib.util.find_spec(name)) and spec.loader:
        spec.loader = importlib.util.LazyLoader(spec.loader)
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        setattr(np, part_of_numpy, sys.modules.setdefault(name, module))
