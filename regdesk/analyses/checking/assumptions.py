"""The classical tests of a model's assumptions."""

import math

from regdesk.analyses.analysis import Analysis, Place
from regdesk.analyses.checking.levene import levene_parts
from regdesk.analyses.options import ModelChoice
from regdesk.data.table import Table
from regdesk.models.linear.model import LinearModel
from regdesk.models.linear.residual_tests import FEWEST_DF, ResidualTests
from regdesk.models.requirements import require_residuals
from regdesk.results.checks import Tested
from regdesk.results.plots import Link
from regdesk.results.result import Note, Offer, Part, Reading, Result, Sentence
from regdesk.results.wording import Italic, Piece, apa_p, bounded, sentence
from regdesk.support.phrases import listed


def compute(table: Table, model: LinearModel) -> Result:
    require_residuals(model, "test", FEWEST_DF)
    tests = ResidualTests(model)
    by_fault = {
        "unequal variance": tests.breusch_pagan,
        "curvature": tests.reset,
        "likeness between neighbouring rows": tests.durbin_watson,
        "non-normal residuals": tests.shapiro_wilk,
        "an outlier": tests.outlier,
    }
    parts: list[Part] = [part for test in by_fault.values() for part in test.parts]
    parts.append(
        Note(
            "Durbin-Watson follows the order of the rows, and means something only if that order does.",
            about=("durbin.watson",),
        )
    )
    if model.frame.weights is not None:
        parts.append(
            Note("The tests are of the weighted residuals, whose variance the weights should make equal.")
        )
    parts += [Reading(_reading(by_fault)), _sentence(tests), *levene_parts(model)]
    parts.append(Offer("Weigh these up in a check-up", Link("check-up", {"model": model.spec.id})))
    return Result(f"Tests of the assumptions of {model.name}", parts)


def _reading(by_fault: dict[str, Tested]) -> str:
    found = [fault for fault, test in by_fault.items() if test.p_value < 0.05]
    clear = [fault for fault, test in by_fault.items() if test.p_value >= 0.05]
    texts = [f"At the 5% level there is evidence of {listed(found)}."] if found else []
    if clear:
        texts.append(f"Not clearly seen, though not ruled out: {listed(clear)}.")
    texts.append("A p-value does not measure size: with many rows even a harmless departure is detected.")
    return " ".join(texts)


def _sentence(tests: ResidualTests) -> Sentence:
    """Each statistic in APA style, with the degrees of freedom that its test has."""
    added = tests.powers_gain[1]
    symbols: list[tuple[str, tuple[str, ...], Tested]] = [
        ("Breusch-Pagan", (f"χ²({tests.variance_fit.rank - 1})",), tests.breusch_pagan),
        ("RESET", (Italic("F"), f"({added}, {tests.model.df - added})"), tests.reset),
        ("Durbin-Watson", (Italic("d"),), tests.durbin_watson),
        ("Shapiro-Wilk", (Italic("W"),), tests.shapiro_wilk),
    ]
    pieces: list[Piece] = []
    for name, symbol, test in symbols:
        if not math.isnan(test.p_value):
            value = bounded(test.statistic) if test is tests.shapiro_wilk else f"{test.statistic:.2f}"
            pieces += ["; " if pieces else "", f"{name} ", symbol, f" = {value}, ", apa_p(test.p_value)]
    return sentence("The residuals were tested: ", *pieces[1:], ".")


ANALYSIS = Analysis(
    "assumptions",
    "Tests of assumptions",
    "Standard tests: for unequal variance, curvature, correlated rows, non-normality and outliers.",
    "Analyse/Check the model",
    510,
    (ModelChoice(),),
    compute,
    needs=LinearModel,
    place=Place.APPENDIX,
)
