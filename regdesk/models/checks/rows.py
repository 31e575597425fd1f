"""Does the fit hang on a few rows?"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from regdesk.engine.arrays import Floats, Ints
from regdesk.engine.distributions import t_p_value
from regdesk.models.checks import steps
from regdesk.models.diagnostics import DIAGNOSTICS
from regdesk.models.interfaces import HasDiagnostics
from regdesk.models.notes import named_rows
from regdesk.models.projection import ProjectionModel
from regdesk.results.advice import advice
from regdesk.results.checks import ALARM_LEVEL, HINT_LEVEL, Check, Tested, Verdict
from regdesk.results.plots import Link, Plot
from regdesk.results.result import Offer, SelectRows
from regdesk.results.wording import number, percent
from regdesk.support.phrases import listed
from regdesk.support.records import dataclass

_NAME = "Influential rows"
_ERROR_SHARE_THAT_MATTERS = 0.1
_SUBSTANTIAL_PULL = 0.5
_LARGE_PULL = 1.0
_MOST_NAMED = 3


@dataclass(frozen=True, eq=False)
class Outliers:
    studentised: Floats
    """Each follows t on `df` if the model is right. NaN for a row that fixes its own fitted value."""
    df: float

    def p_values(self, places: Ints) -> Floats:
        """Not adjusted for the number of rows."""
        return t_p_value(self.studentised[places], self.df)

    def adjusted(self, places: Ints) -> Floats:
        """By Bonferroni's method."""
        return np.minimum(self.p_values(places) * np.count_nonzero(~np.isnan(self.studentised)), 1)

    def below(self, cutoff: float) -> Ints:
        """The places of the rows whose adjusted p-value is below the cutoff, worst first."""
        sizes = np.abs(self.studentised)
        candidates = np.flatnonzero(sizes > 2)
        places = candidates[self.adjusted(candidates) <= cutoff]
        return places[np.argsort(-sizes[places], kind="stable")]


def _plot(model: HasDiagnostics) -> Callable[[], Plot]:
    return partial(DIAGNOSTICS["leverage" if isinstance(model, ProjectionModel) else "residuals"].plot, model)


def rows_of_many_cases(model: HasDiagnostics) -> Check:
    explanation = (
        "The weights make one row stand for several cases, so its pull says nothing of any one of them."
        + advice(" If they count cases, mark that variable as frequencies in place of weights.")
    )
    return Check(_NAME, Verdict.UNKNOWN, "rows are weighted", explanation, _plot(model))


def influential_rows(
    model: HasDiagnostics,
    cooks: Floats,
    outliers: Outliers,
    error: tuple[str, Floats],
    tests: Sequence[Tested] = (),
) -> Check:
    """`error` is what the model's misfit is called, and each row's share of it."""
    cooks, (misfit, shares) = np.fmax(cooks, 0), error
    verdict, places = _judged(cooks, outliers, shares)
    size = f"largest Cook's distance {number(cooks.max(), 2)}"
    explanation, offers = "No row stands far from the rest or pulls hard on the fit.", []
    if len(places):
        one = len(places) == 1
        finding = (
            f"{named_rows(model, places).replace('r', 'R', 1)} {'accounts' if one else 'account'} for "
            f"{percent(float(shares[places].sum()))} of the {misfit}, with a Cook's distance of "
            f"{'' if one else 'up to '}{number(cooks[places].max(), 2)} (1 is large)."
        )
        pulling = np.argsort(-cooks, kind="stable")[:_MOST_NAMED]
        pulling = pulling[cooks[pulling] > 4 / model.n]
        if not np.isin(pulling, places[:_MOST_NAMED]).all():
            distances = listed([number(each, 2) for each in cooks[pulling]])
            finding += (
                f" By Cook's distance the most influential {'is' if len(pulling) == 1 else 'are'} "
                f"{named_rows(model, pulling)} ({distances})."
            )
            if np.isin(places, outliers.below(HINT_LEVEL)).all():
                finding = f"The largest {'residual stands' if one else 'residuals stand'} out. {finding}"
        meaning = (
            "That is too little to change the results much."
            if verdict is Verdict.SLIGHT
            else (
                advice(
                    "Check for slips in the data, and whether your conclusions hold without "
                    f"{('it' if one else 'them')}. Do not drop a row only because it is unusual."
                )
            )
        )
        explanation = f"{finding} {meaning}"
        without = {"model": model.spec.id, "rows": model.table.row_ids[model.rows[places]].tolist()}
        offers = [
            Offer(f"Select {'this row' if one else 'these rows'}", SelectRows(model.rows[places])),
            Offer(f"Compare the fit without {'it' if one else 'them'}", Link("without-rows", without)),
        ]
        if isinstance(model, ProjectionModel):
            offers.append(steps.analysis_offer("List the unusual rows", "influence", model))
    return Check(_NAME, verdict, size, explanation, _plot(model), tests, offers)


def _judged(cooks: Floats, outliers: Outliers, shares: Floats) -> tuple[Verdict, Ints]:
    """A hard pull alone is no alarm: correct models with skewed predictors often have one."""
    pulling = np.flatnonzero(cooks >= _LARGE_PULL)
    pulling = pulling[np.argsort(-cooks[pulling])]

    def matter(places: Ints) -> bool:
        heavy = float(shares[places].sum()) >= _ERROR_SHARE_THAT_MATTERS
        return heavy or bool((cooks[places] >= _SUBSTANTIAL_PULL).any())

    def with_pulling(places: Ints) -> Ints:
        return np.concatenate([places, pulling[~np.isin(pulling, places)]])

    firm, likely = outliers.below(ALARM_LEVEL), outliers.below(HINT_LEVEL)
    if matter(firm) or (outliers.p_values(pulling) < ALARM_LEVEL / 2).any():
        return Verdict.ALARM, with_pulling(firm)
    if matter(likely) or len(pulling):
        return Verdict.UNSURE, with_pulling(likely)
    return Verdict.SLIGHT if len(likely) else Verdict.FINE, likely
