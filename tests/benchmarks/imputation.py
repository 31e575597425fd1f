"""Multiple imputation beside mice."""

import numpy as np
import pyarrow as pa

from regdesk.formula.spec import ModelSpec
from tests.benchmarks import rivals
from tests.benchmarks.inputs import csv_file, formula_of, numbers
from tests.benchmarks.timing import report, timed
from tests.helpers.models import analyse, table_of

_ROWS, _VARIABLES, _IMPUTATIONS, _SHARE_MISSING = 5000, 12, 20, 0.1


def imputation():
    random = np.random.default_rng(2)
    columns = {
        name: np.where(random.random(_ROWS) < _SHARE_MISSING, np.nan, values)
        for name, values in numbers(_ROWS, _VARIABLES - 1).items()
    }
    path = csv_file(
        f"gaps-{_ROWS}-{_VARIABLES}", lambda: {n: pa.array(v, from_pandas=True) for n, v in columns.items()}
    )
    formula = formula_of(columns)

    def work():
        result = analyse("summary", table_of(**columns), ModelSpec(formula, imputations=_IMPUTATIONS))
        return result.tables["coefficients"]["estimate"][3]

    in_r = f"""fits <- with(mice::mice(d, m = {_IMPUTATIONS}, seed = 1, printFlag = FALSE), lm({formula}))
        summary(mice::pool(fits))$estimate[4]"""
    title = "Impute, fit and pool, 5,000 × 12, a tenth missing, 20 imputations"
    report(title, timed(work), {"mice": rivals.in_r(path, in_r)}, 10, agree_within=0.03)
