"""Correct digits on NIST's problems, beside R's: python -m tests.benchmarks.accuracy"""

import numpy as np

from tests.engine.test_accuracy import NIST, nist_problem
from tests.helpers.exact import correct_digits
from tests.helpers.models import fit
from tests.helpers.oracle import floats, r_data_frame, r_json

if __name__ == "__main__":
    print("| problem | coefficients | standard errors | R's coefficients | R's standard errors |")
    print("| --- | --- | --- | --- | --- |")
    for name, formula in NIST.items():
        table, certified = nist_problem(name)
        model = fit(table, formula)
        setup = f"m <- lm({formula}, {r_data_frame(table)})"
        theirs = map(floats, r_json(setup, "list(exact(coef(m)), exact(sqrt(diag(vcov(m)))))"))
        found = zip((model.coefficients, model.std_errors, *theirs), certified * 2, strict=True)
        cells = [
            "drops a term" if np.isnan(got).any() else f"{correct_digits(got, truth):.1f}"
            for got, truth in found
        ]
        print(f"| {name} | {' | '.join(cells)} |")
