"""The same jobs in R, gretl and statsmodels."""

import sys

from tests.benchmarks.inputs import FOLDER
from tests.benchmarks.timing import PEER_ENVIRONMENT, REPEATS, process, self_timed

READ = (
    "d <- data.table::fread({path!r}, nThread = parallel::detectCores(), data.table = FALSE, "
    "stringsAsFactors = TRUE)"
)


def in_r(path, work, setup="", calls=1, program="Rscript"):
    """`work` is an expression whose value is the answer. Quick work is timed over several `calls`."""
    return self_timed(
        program,
        "-e",
        f"""{READ.format(path=str(path))}
        {setup}
        work <- function() {{ {work} }}
        answer <- work()
        times <- replicate({REPEATS}, system.time(for (i in 1:{calls}) work())[["elapsed"]] / {calls})
        cat("@@", median(times), sprintf("%.17g", answer), "\\n")""",
    )


def whole_r_process(path, fit, repeats=REPEATS):
    code = f"{READ.format(path=str(path))}; summary({fit})"
    return process("Rscript", "-e", code, environment=PEER_ENVIRONMENT, repeats=repeats)


def fit_in_gretl(path, predictors, calls):
    script = FOLDER / "fit.inp"
    script.write_text(f"""set verbose off
        open "{path}" --quiet
        list X = const {" ".join(f"x{index + 1}" for index in range(predictors))}
        matrix times = zeros({REPEATS}, 1)
        loop i=1..{REPEATS}
            set stopwatch
            loop {calls}
                ols y X --quiet
            endloop
            times[i] = $stopwatch / {calls}
        endloop
        printf "@@ %.17g %.17g %.17g\\n", quantile(times, 0.5), $coeff[2], $stderr[2]
        """)
    return self_timed("gretlcli", "-b", script)


def fit_in_statsmodels(path):
    code = f"""import pandas, statsmodels.api as sm
from tests.benchmarks.timing import timed
d = pandas.read_csv({str(path)!r}, engine="pyarrow")
y, X = d.pop("y").to_numpy(), sm.add_constant(d.to_numpy())
def work():
    fit = sm.OLS(y, X).fit(method="qr")
    return fit.params[1], fit.bse[1], fit.pvalues, fit.rsquared_adj, fit.f_pvalue
run = timed(work, 3)
print("@@", run.seconds, *run.answer[:2])"""
    return self_timed(sys.executable, "-c", code)
