"""regdesk beside its peers, in one run: python -m tests.benchmarks.peers [JOB ...]"""

import sys
from dataclasses import replace

from regdesk.analyses.analysis import find_analysis
from regdesk.formula.spec import LINEAR, ModelSpec
from tests.benchmarks import rivals
from tests.benchmarks.categorical import multinomial, ordinal
from tests.benchmarks.curves import curves
from tests.benchmarks.generalised import logistic, profiles
from tests.benchmarks.imputation import imputation
from tests.benchmarks.inputs import formula_of, numbers, numbers_file
from tests.benchmarks.live import editing, running_estimates, workbook
from tests.benchmarks.mixed import crossed, logistic_mixed, random_slopes
from tests.benchmarks.reshaping import reshaping
from tests.benchmarks.summaries import report_summary
from tests.benchmarks.timing import print_heading, report, timed
from tests.benchmarks.whole_process import (
    command_line,
    command_line_logistic,
    command_line_mixed,
    ten_million,
)
from tests.helpers.models import analyse, fit, table_of

MILLION = 1_000_000


def _first_slope(tables):
    return [tables["coefficients"][key][1] for key in ("estimate", "std.error")]


def fitting():
    for rows, calls, target in ((131, 200, 2), (100_000, 3, 4), (MILLION, 1, 8)):
        columns, path = numbers(rows, 20), numbers_file(rows, 20)

        in_r = "s <- summary(lm(y ~ ., d)); capture.output(print(s)); coef(s)[2, 1:2]"
        peers = {
            "gretl": rivals.fit_in_gretl(path, 20, calls),
            "R": rivals.in_r(path, in_r, calls=calls),
            "statsmodels": rivals.fit_in_statsmodels(path),
        }
        # At this size only printing takes any time, and the other two print nothing.
        compared = {"R": peers["R"]} if rows < 1000 else peers
        report_summary(f"Fit and summary, {rows:,} × 20", columns, LINEAR, _first_slope, compared, target, 9)

    from tests.benchmarks.on_screen import builder_step

    refits = {name: replace(run, answer=None) for name, run in peers.items()}
    report("Add or drop a predictor in the builder, 1,000,000 × 20", builder_step(path, columns), refits, 5)


def influence():
    columns = numbers(MILLION, 20)
    model = fit(table_of(**columns), formula_of(columns))

    def work():
        fresh = replace(model)
        inflations = find_analysis("vif").compute(model.table, model=fresh).tables["vif"]["vif"]
        return fresh.leverage.max(), fresh.cooks_distance.max(), inflations[0]

    code = "i <- lm.influence(m, do.coef = FALSE); c(max(i$hat), max(cooks.distance(m, i)), car::vif(m)[1])"
    peer = rivals.in_r(numbers_file(MILLION, 20), code, setup="m <- lm(y ~ ., d)")
    report("Leverage, Cook's distance and VIF, 1,000,000 × 20", timed(work), {"R": peer}, 2)


def bootstrap():
    for rows, predictors, resamples, target in ((131, 6, 10_000, 3), (10_000, 10, 2_000, 8)):
        columns = numbers(rows, predictors)
        table, spec = table_of(**columns), ModelSpec(formula_of(columns))

        def work(table=table, spec=spec, resamples=resamples):
            result = analyse("bootstrap", table, spec, reps=resamples, seed=1)
            return result.tables["coefficients"]["std.error"][1]

        loop = f"""b <- replicate({resamples}, {{ i <- sample.int({rows}, replace = TRUE)
            .lm.fit(X[i, ], y[i])$coefficients }}); sd(b[2, ])"""
        peer = rivals.in_r(
            numbers_file(rows, predictors), loop, setup="X <- unname(model.matrix(y ~ ., d)); y <- d$y"
        )
        title = f"Bootstrap, {rows:,} × {predictors}, {resamples:,} resamples"
        report(title, timed(work), {"R loop over `.lm.fit`": peer}, target, agree_within=0.1)


def plots():
    from tests.benchmarks.on_screen import compare_plots

    compare_plots(numbers(MILLION, 20))


def launch():
    from tests.benchmarks.on_screen import compare_launch

    compare_launch()


JOBS = {
    job.__name__: job
    for job in (
        fitting,
        logistic,
        profiles,
        ordinal,
        multinomial,
        curves,
        random_slopes,
        crossed,
        logistic_mixed,
        imputation,
        influence,
        command_line,
        command_line_logistic,
        command_line_mixed,
        bootstrap,
        plots,
        reshaping,
        workbook,
        editing,
        running_estimates,
        launch,
        ten_million,
    )
}

if __name__ == "__main__":
    print_heading()
    for name in sys.argv[1:] or JOBS:
        JOBS[name]()
