"""Does one label mean one group? Where only the user knows, the builder and the summary both ask."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from regdesk.formula.bars import bars_in, with_random_terms
from regdesk.formula.deparse import deparse
from regdesk.formula.group_layout import Reuse, groupings_of, reused_labels
from regdesk.models.model import Model
from regdesk.results.result import ChangeModel, Note, Offer
from regdesk.support.phrases import listed

_MOST_ASKED_AT_ONCE = 3


def asked_first(reuses: Sequence[Reuse]) -> list[Reuse]:
    """One question is about one variable's labels."""
    return [each for each in reuses if reuses[0].pair[0] in each.pair][:_MOST_ASKED_AT_ONCE]


def reuse_finding(reuses: Sequence[Reuse]) -> str:
    name = reuses[0].pair[0]
    outers = [each.pair[1] for each in reuses if each.pair[0] == name]
    return f"The same labels of {name} are found with more than one {listed(outers)}."


def reuse_question(reuses: Sequence[Reuse]) -> str:
    return f"{reuse_finding(reuses)} What does one label stand for?"


def nested_answer(reuse: Reuse) -> str:
    return "Another {} in each {}".format(*reuse.pair)


def crossed_answer(reuses: Sequence[Reuse]) -> str:
    return f"The same {reuses[0].pair[0]} throughout"


def reuse_advice(model: Model) -> Iterator[Note | Offer]:
    spec = model.spec
    if not model.schema.formula.random:
        return
    bars = tuple(bars_in(model.schema.formula.tree.operands[1]))
    groupings = groupings_of(model.table, model.design, bars)
    if not (reuses := asked_first(reused_labels(model.table, model.frame, groupings, spec.crossed))):
        return
    nested = [each.nested(bars) for each in reuses]
    name = reuses[0].pair[0]
    outer = " or ".join(each.pair[1] for each in reuses if each.pair[0] == name)
    meant = next((deparse(bar.node) for bar in reversed(nested[0]) if bar not in bars), "")
    doubt = (
        f"{reuse_finding(reuses)} The model takes one label for one and the same {name}. If the labels start "
        f"again in each {outer}, these tests are wrong"
    )
    formula = f", and the formula needs {meant}" * bool(meant and len(reuses) == 1)
    yield Note(f"{doubt}{formula}.", quotes_code=True, warns=True, published=f"{doubt}.")
    for reuse, changed in zip(reuses, nested, strict=True):
        formula = with_random_terms(spec.formula, [deparse(bar.node) for bar in changed])
        yield Offer(nested_answer(reuse), ChangeModel(replace(spec, formula=formula)))
    crossed = (*spec.crossed, *(each.pair for each in reuses))
    yield Offer(crossed_answer(reuses), ChangeModel(replace(spec, crossed=crossed)))
