"""Regression by pointing, with R's output."""

import os

__version__ = "1.3.0"

# The engine spreads row blocks over the cores itself. BLAS threads would compete with that
# and would make the last digits depend on the number of cores.
for _setting in ("OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
    os.environ.setdefault(_setting, "1")
