"""The checks of a model, each with its plot, its test, a verdict and a next step."""

from collections.abc import Sequence
from dataclasses import replace

from regdesk.analyses.analysis import Analysis, Place
from regdesk.analyses.checking.outcome_kind import outcome_kind
from regdesk.analyses.options import ModelChoice
from regdesk.data.table import Table
from regdesk.models.checks.lack_of_fit import lack_of_fit
from regdesk.models.linear.model import LinearModel
from regdesk.models.model import Model
from regdesk.models.scatter import HasScatter
from regdesk.results.checks import Check, Verdict
from regdesk.results.result import Field, Note, Part, Reading, Result, ResultTable, Role
from regdesk.support.phrases import listed
from regdesk.support.progress import portion

_FEW_DF = 25


def check_up(model: Model) -> list[Check]:
    pending, checks = model.kind.checks(model), []
    if isinstance(model, LinearModel) and (other_kind := outcome_kind(model)):
        checks.append(other_kind)
    for done, check in enumerate(pending):
        with portion(done / len(pending), (done + 1) / len(pending)):
            checks.append(check())
    # A few chance ties are no replicates, and the test takes errors to be equal and independent.
    if isinstance(model, HasScatter) and not model.is_robust and (found := lack_of_fit(model, model.n / 3)):
        checks.append(found.check())
    return checks


def overall(model: Model, checks: Sequence[Check]) -> str:
    alarms, hints, unknown = (
        [check.name.lower() for check in checks if check.verdict is verdict]
        for verdict in (Verdict.ALARM, Verdict.UNSURE, Verdict.UNKNOWN)
    )
    texts = [
        f"{model.name} needs attention for {listed(alarms)}."
        if alarms
        else f"{model.name} shows no clear fault in these checks."
    ]
    if len(alarms) > 1:
        texts.append("One fault can set off several checks, so mend one and check again.")
    if hints:
        texts.append(f"Worth a look: {listed(hints)}.")
    if unknown:
        texts.append(f"Could not be checked: {listed(unknown)}.")
    if model.df < _FEW_DF:
        texts.append("With so few rows, only a glaring fault would show.")
    return " ".join(texts)


def compute(table: Table, model: Model) -> Result:
    checks = check_up(model)
    fields = (
        Field("check", "", [check.name for check in checks], Role.LABEL),
        Field("verdict", "Verdict", [check.verdict.value for check in checks], Role.TEXT),
        Field("size", "Size", [check.size for check in checks], Role.TEXT),
        Field("explanation", None, [check.explanation for check in checks], Role.TEXT),
    )
    parts: list[Part] = [
        ResultTable("checks", "Model check-up", fields),
        Reading(overall(model, checks)),
    ]
    details: list[Part] = []
    for check in checks:
        lead = f"{check.name}: {check.verdict.lower()}. "
        tests, plot = [_as_detail(part) for test in check.tests for part in test.parts], check.plot()
        details += [part for part in tests if isinstance(part, ResultTable)] + [plot] * (not check.is_concern)
        parts += tests
        parts += [
            Reading(
                lead + check.explanation,
                check.is_concern,
                lead + check.published if check.published and check.is_concern else None,
            ),
            *check.offers,
            plot,
        ]
    return Result(f"Check-up of {model.name}", parts).with_details(details)


def _as_detail(part: Part) -> Part:
    """A report leaves the tests out, and so the notes on them."""
    return replace(part, published="") if isinstance(part, Note) and not part.warns else part


ANALYSIS = Analysis(
    "check-up",
    "Model check-up",
    "Checks of the model, each with a plot, a test, a plain verdict and a next step.",
    "",
    500,
    (ModelChoice(),),
    compute,
    place=Place.APPENDIX,
)
