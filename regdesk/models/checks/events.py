"""Are there enough events for the number of slopes?"""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from regdesk.models.model import Model
from regdesk.results.advice import advice
from regdesk.results.checks import Check, Verdict
from regdesk.results.plots import Axis, Bars, Plot
from regdesk.results.result import Offer
from regdesk.results.wording import number, plain_name
from regdesk.support.phrases import counted

_FEW, _ENOUGH = 5, 10


def enough_events(
    model: Model,
    name: str,
    events: tuple[float, str],
    slopes: int,
    plot: Callable[[], Plot],
    offers: Sequence[Offer] = (),
) -> Check:
    """`events` are those that limit the fit: their number, and words for them that begin with it."""
    each = events[0] / max(slopes, 1)
    size = f"{number(each, 2)} for each slope" if slopes else f"{number(each, 2)}, and no slope"
    finding = f"{events[1]} must support {counted(slopes, 'slope') if slopes else 'the fit'}."
    if each >= _ENOUGH:
        explanation = f"{finding} That is enough overall, though a small group may still have few of them."
        return Check(name, Verdict.FINE, size, explanation, plot)
    if model.spec.firth:
        explanation = (
            f"{finding} That is few. Firth's method removes most of the bias, but adds no information"
            + advice(": rely on the intervals")
            + "."
        )
        return Check(name, Verdict.HANDLED, size, explanation, plot)
    explanation = (
        f"{finding} With under {_ENOUGH} for each, estimates run too large and p-values are rough."
        + advice(" Trust the profile intervals more, and use fewer predictors or merge categories.")
    )
    return Check(name, Verdict.UNSURE if each >= _FEW else Verdict.ALARM, size, explanation, plot, (), offers)


def cases_plot(model: Model, counts: Mapping[str, float]) -> Plot:
    places = np.arange(len(counts), dtype=np.float64)
    bars = Bars(places - 0.4, places + 0.4, np.array(list(counts.values()), dtype=np.float64))
    x_axis = Axis(plain_name(model.outcome_label), tuple(counts))
    return Plot(f"Cases in each category ({model.name})", x_axis, Axis("Cases"), (bars,))
