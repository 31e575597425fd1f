"""regdesk beside its peers, in one run: python -m tests.benchmarks.peers [JOB ...]"""

import re
import sys
from dataclasses import replace

from regdesk.analyses.analysis import find_analysis
from regdesk.formula.spec import ModelSpec
from regdesk.report.r_text import result_text
from tests.benchmarks import rivals
from tests.benchmarks.categorical import multinomial, ordinal
from tests.benchmarks.curves import curves
from tests.benchmarks.generalised import logistic, profiles
from tests.benchmarks.imputation import imputation
from tests.benchmarks.inputs import csv_file, formula_of, numbers, numbers_file, with_factor_and_gaps
from tests.benchmarks.mixed import crossed, logistic_mixed, random_slopes
from tests.benchmarks.reshaping import reshaping
from tests.benchmarks.timing import REPEATS, print_heading, print_line, process, report, timed
from tests.helpers.models import analyse, fit, table_of

MILLION = 1_000_000


def fitting():
    for rows, calls, target in ((131, 200, 2), (100_000, 3, 2), (MILLION, 1, 3)):
        columns, path = numbers(rows, 20), numbers_file(rows, 20)

        def fit_and_summarise(columns=columns):
            # A new table each time, so that nothing learnt about its columns is reused.
            result = analyse("summary", table_of(**columns), formula_of(columns))
            result_text(result, words=())
            return [result.tables["coefficients"][key][1] for key in ("estimate", "std.error")]

        in_r = "s <- summary(lm(y ~ ., d)); capture.output(print(s)); coef(s)[2, 1:2]"
        peers = {
            "gretl": rivals.fit_in_gretl(path, 20, calls),
            "R": rivals.in_r(path, in_r, calls=calls),
            "statsmodels": rivals.fit_in_statsmodels(path),
        }
        report(f"Fit and summary, {rows:,} × 20", timed(fit_and_summarise, 9), peers, target)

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


def whole_process(path, repeats=REPEATS):
    return process(sys.executable, "-m", "regdesk", "fit", path, "y ~ .", repeats=repeats)


def command_line():
    gappy = csv_file("factor-and-gaps", lambda: with_factor_and_gaps(numbers(MILLION, 20)))
    for path, kind in ((numbers_file(MILLION, 20), ""), (gappy, ", with a factor and gaps")):
        ours, theirs = whole_process(path), rivals.whole_r_process(path)
        table = re.compile(r"Residuals:.*---", re.DOTALL)
        assert table.search(ours.answer)[0] == table.search(theirs.answer)[0]
        ratio, memory = theirs.seconds / ours.seconds, ours.mebibytes / theirs.mebibytes
        work = f"Whole process, {path.stat().st_size / 1e6:.0f} MB CSV to printed summary{kind}"
        figures = f"{ratio:.1f}×, in {memory:.2f} of the memory"
        print_line(
            work, ours, {"R with `fread`": theirs}, figures, "2×, in 0.67", ratio >= 2 and memory <= 2 / 3
        )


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


def ten_million():
    small, large = whole_process(numbers_file(MILLION, 20)), whole_process(numbers_file(10 * MILLION, 20), 3)
    ratio, memory = large.seconds / small.seconds, large.mebibytes / (10 * MILLION * 21 * 8 / 2**20)
    figures = f"{ratio:.1f}× the time, {memory:.2f}× the raw numbers"
    peers = {"our own 1,000,000": small}
    print_line(
        "Whole process, 10,000,000 × 20",
        large,
        peers,
        figures,
        "at most 12× and 2.5×",
        ratio <= 12 and memory <= 2.5,
    )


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
        bootstrap,
        plots,
        reshaping,
        launch,
        ten_million,
    )
}

if __name__ == "__main__":
    print_heading()
    for name in sys.argv[1:] or JOBS:
        JOBS[name]()
