"""Does the fit hang on a few rows?"""

from functools import partial

import numpy as np

from regdesk.engine.arrays import Ints
from regdesk.models.checks import steps
from regdesk.models.diagnostics import DIAGNOSTICS
from regdesk.models.linear.residual_tests import ResidualTests
from regdesk.models.notes import named_rows
from regdesk.results.checks import ALARM_LEVEL, HINT_LEVEL, Check, Verdict
from regdesk.results.plots import Link
from regdesk.results.result import Offer, SelectRows
from regdesk.results.wording import number, percent

_ERROR_SHARE_THAT_MATTERS = 0.1
_SUBSTANTIAL_PULL = 0.5
_LARGE_PULL = 1.0


def influential_rows(tests: ResidualTests) -> Check:
    model = tests.model
    cooks = np.fmax(model.cooks_distance, 0)
    verdict, places = _judged(tests)
    size = f"largest Cook's distance {number(cooks.max(), 2)}"
    explanation, offers = "No row stands far from the rest or pulls hard on the fit.", []
    if len(places):
        one = len(places) == 1
        finding = (
            f"{named_rows(model, places).replace('r', 'R', 1)} {'accounts' if one else 'account'} for "
            f"{percent(_error_share(tests, places))} of the squared error, with a Cook's distance of "
            f"{'' if one else 'up to '}{number(cooks[places].max(), 2)} (1 is large)."
        )
        advice = (
            "That is too little to change the results much."
            if verdict is Verdict.SLIGHT
            else "Check for slips in the data, and whether your conclusions hold without "
            f"{'it' if one else 'them'}. Do not drop a row only because it is unusual."
        )
        explanation = f"{finding} {advice}"
        without = {"model": model.spec.id, "rows": model.table.row_ids[model.rows[places]].tolist()}
        offers = [
            Offer(f"Select {'this row' if one else 'these rows'}", SelectRows(model.rows[places])),
            Offer(f"Compare the fit without {'it' if one else 'them'}", Link("without-rows", without)),
            steps.analysis_offer("List the unusual rows", "influence", model),
        ]
    plot = partial(DIAGNOSTICS["leverage"].plot, model)
    return Check("Influential rows", verdict, size, explanation, plot, [tests.outlier], offers)


def _error_share(tests: ResidualTests, places: Ints) -> float:
    return float(tests.squares[places].sum()) / tests.model.df


def _judged(tests: ResidualTests) -> tuple[Verdict, Ints]:
    """A hard pull alone is no alarm: correct models with skewed predictors often have one."""
    cooks = np.fmax(tests.model.cooks_distance, 0)
    pulling = np.flatnonzero(cooks >= _LARGE_PULL)
    pulling = pulling[np.argsort(-cooks[pulling])]

    def matter(places: Ints) -> bool:
        heavy = _error_share(tests, places) >= _ERROR_SHARE_THAT_MATTERS
        return heavy or bool((cooks[places] >= _SUBSTANTIAL_PULL).any())

    def with_pulling(places: Ints) -> Ints:
        return np.concatenate([places, pulling[~np.isin(pulling, places)]])

    firm, likely = tests.outliers(ALARM_LEVEL), tests.outliers(HINT_LEVEL)
    if matter(firm) or (tests.row_p_values(pulling) < ALARM_LEVEL / 2).any():
        return Verdict.ALARM, with_pulling(firm)
    if matter(likely) or len(pulling):
        return Verdict.UNSURE, with_pulling(likely)
    return Verdict.SLIGHT if len(likely) else Verdict.FINE, likely
