"""Do counts vary around their groups' means more than the family allows?"""

import math
from functools import partial

from regdesk.data.column import Column, Kind
from regdesk.data.edits.shape import free_name
from regdesk.engine.distributions import chi_squared_p_value
from regdesk.formula.deparse import r_name
from regdesk.formula.functions import ROW_NUMBERS
from regdesk.formula.grouping import Grouping
from regdesk.formula.parser import parse
from regdesk.formula.syntax import Call, Name, joined
from regdesk.formula.terms import RandomTerm
from regdesk.models.diagnostics import DIAGNOSTICS
from regdesk.models.glm.spread import dispersion_ratio
from regdesk.models.mixed.generalised import GeneralisedMixedModel
from regdesk.models.random_words import with_terms_offer
from regdesk.results.advice import advice
from regdesk.results.checks import Check, Verdict, qualified, weigh
from regdesk.results.result import Offer
from regdesk.results.wording import number

_NAME = "Dispersion"
_EXCESS_THAT_MATTERS, _GLARING_EXCESS, _GLARING_LEVEL = 1.3, 1.5, 0.001


def _has_row_effects(model: GeneralisedMixedModel) -> bool:
    return model.groupings[0].count == model.n


def _excess(model: GeneralisedMixedModel) -> tuple[float, float]:
    """The variance over the family's, and its p-value. NaN where it cannot be measured."""
    if model.plain.is_binary or _has_row_effects(model):
        return math.nan, math.nan
    ratio, df = dispersion_ratio(model.given_groups, model.leverage)
    return (ratio, float(chi_squared_p_value(ratio * df, df))) if df >= 1 else (math.nan, math.nan)


def glaring_dispersion(model: GeneralisedMixedModel) -> str:
    ratio, p_value = _excess(model)
    if not (ratio > _GLARING_EXCESS and p_value < _GLARING_LEVEL):
        return ""
    return (
        f"Within their groups the counts vary {ratio:.1f} times as much as the model allows, so its p-values "
        "may be far too small and its intervals too narrow."
    )


def row_effect_offers(model: GeneralisedMixedModel) -> list[Offer]:
    """By a variable that names the rows, or one that tells apart the rows of each group, or a new one."""
    table, within = model.table, [column.name for column in model.groupings[0].columns]

    def offers(names: list[str], computed: tuple[str, str] | None = None) -> list[Offer]:
        terms = [*model.schema.formula.random, RandomTerm(joined(":", list(map(Name, names))), (), True)]
        return [with_terms_offer("Give each row its own level", model, terms, computed)]

    numbering = ROW_NUMBERS.format(r_name(within[0]))
    naming = table.columns_where(_names_rows)
    for names in (
        *([column.name] for column in naming),
        *([*within, name] for name in model.schema.predictor_columns if name in table and name not in within),
    ):
        is_known = not any(table[name].missing()[model.rows].any() for name in names)
        if is_known and Grouping.of(table, names, model.rows).count == model.n:
            return offers(names)
    name = free_name("row_number", table.names)
    return [] if table.frequency_column else offers([name], (name, numbering))


def _names_rows(column: Column) -> bool:
    node = parse(column.expression) if column.expression else None
    return column.kind is Kind.IDENTIFIER or (isinstance(node, Call) and node.function == "seq_along")


def dispersion(model: GeneralisedMixedModel) -> Check:
    plot, (ratio, p_value) = partial(DIAGNOSTICS["qq"].plot, model), _excess(model)
    if _has_row_effects(model):
        explanation = "Each row has a level of its own, which takes up any extra spread."
        return Check(_NAME, Verdict.HANDLED, "a level for each row", explanation, plot)
    if math.isnan(ratio):
        explanation = "Too few rows or events are left to measure how much the outcome varies."
        return Check(_NAME, Verdict.UNKNOWN, "too few rows", explanation, plot)
    verdict, size = weigh(p_value, ratio >= _EXCESS_THAT_MATTERS), f"variance × {number(ratio, 2)}"
    if verdict is Verdict.FINE:
        return Check(
            _NAME, verdict, size, "Within their groups the counts vary no more than the model expects.", plot
        )
    offers = row_effect_offers(model)
    finding = (
        f"Within their groups the counts have {number(ratio, 2)} times the variance that the model expects "
        "(overdispersion)."
    )
    consequence = (
        "P-values are too small, most of all for predictors that vary within groups. A level for each row "
        "mends that"
    )
    consequence += "." if offers else (advice(": that takes a file with one row for each case") + ".")
    return Check(_NAME, verdict, size, qualified(verdict, finding, consequence), plot, offers=offers)
