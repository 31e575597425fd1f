"""The coefficients of several fits in one table."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from regdesk.analyses.comparing.nesting import offset_labels
from regdesk.engine.arrays import Floats
from regdesk.engine.glm.links import LOG
from regdesk.formula.schema import Coding
from regdesk.models.logged_outcome import logged_outcome
from regdesk.models.model import Model
from regdesk.models.parts import scale_text
from regdesk.models.r_blocks import list_code, tests_code
from regdesk.models.r_code import model_name
from regdesk.models.scatter import HasScatter
from regdesk.results import heads
from regdesk.results.hypothesis_test import HypothesisTest
from regdesk.results.plots import Axis, Intervals, Plot, PlotGrid, Rule
from regdesk.results.r_layout import wrapped_call
from regdesk.results.result import Field, Layout, Note, Part, RCall, ResultTable, Role
from regdesk.results.wording import Piece, apa_r_squared, level_text, plain_name
from regdesk.support.phrases import listed
from regdesk.support.records import dataclass

_KEYS = ("estimate", "std.error", "statistic", "p.value", "conf.low", "conf.high")
_PSEUDO = ("McFadden", "Nagelkerke", "Deviance")
_MEASURES = {
    "r.squared": heads.R_SQUARED,
    "sigma": heads.head("Residual.SE", "Residual *SE*"),
    **{f"{name.lower()}.r.squared": heads.head(f"{name}.R2", f"{name} *R*²") for name in _PSEUDO},
}
_MOST_FITS_WITH_P = 2
_MOST_PANELS = 9


@dataclass(frozen=True, eq=False)
class FitSummary:
    """All that the table needs of a fit, so that many fits do not each hold on to their rows."""

    label: str
    terms: tuple[str, ...]
    slopes: tuple[str, ...]
    """Those of them that have estimates, and are no intercept or threshold."""
    numbers: Floats
    """A line for each of `_KEYS`, and a column for each term."""
    code: str
    name_in_r: str
    measures_function: str
    n: int
    measures: dict[str, float]
    """Of fit, by their keys in `_MEASURES`."""
    scale: str
    scale_text: str
    outcome_coding: tuple[str, ...]
    test: HypothesisTest
    outcome: str
    logs_of: tuple[str, ...]
    baselines: dict[str, tuple[str, ...]]
    """For each categorical predictor, the levels that its coefficients are measured from."""

    @staticmethod
    def of(model: Model, label: str, in_r: Model) -> FitSummary:
        estimates, errors, name = model.coefficients, model.std_errors, model_name(in_r)
        numbers = [estimates, errors, model.statistics, model.p_values, *model.confidence_intervals()]
        baselines = {
            variable.label: variable.levels
            if variable.coding is Coding.SUM
            else (variable.levels[variable.reference],)
            for variable in model.schema.variables
            if variable.levels
        }
        # With no intercept, the overall test is of the mean too, and no evidence of association.
        test = model.overall_test if model.schema.intercept else replace(model.overall_test, statistic=np.nan)
        if isinstance(model, HasScatter):
            measures = {"r.squared": model.centred_r_squared, "sigma": model.sigma}
        else:
            measures = pseudo_measures(model)
        whole = model.n, measures, model.link_scale, scale_text(model), model.outcome_coding, test
        terms = _distinct(model.names)
        slopes = tuple(terms[place] for place in model.slopes)
        return FitSummary(
            label,
            terms,
            slopes,
            np.array(numbers),
            tests_code(in_r),
            name,
            model.kind.r_function("fit_of_each"),
            *whole,
            model.outcome_label,
            _logs_of(model),
            baselines,
        )

    def aligned(self, terms: Sequence[str]) -> dict[str, Floats]:
        """By broom's names, with NaN for a term that this fit lacks."""
        places = {term: place for place, term in enumerate(self.terms)}
        padded = np.column_stack([self.numbers, np.full(len(_KEYS), np.nan)])
        return dict(zip(_KEYS, padded[:, [places.get(term, -1) for term in terms]], strict=True))


def pseudo_name(name: str) -> str:
    """Within a sentence."""
    return "deviance" if name == "Deviance" else f"{name}'s"


def pseudo_measures(model: Model) -> dict[str, float]:
    return {
        f"{name.lower()}.r.squared": share for name, share in model.pseudo_r_squared.items() if model.model_df
    }


def measure_fields(measures: Sequence[dict[str, float]]) -> list[Field]:
    """A column for each measure that any of the fits has."""
    return [
        Field(
            key,
            head,
            [each.get(key, np.nan) for each in measures],
            Role.NUMBER if key == "sigma" else Role.BOUNDED,
        )
        for key, head in _MEASURES.items()
        if any(key in each for each in measures)
    ]


def apa_fit(fit: FitSummary) -> list[Piece]:
    """Its R², or its first pseudo-R² by name, and a comma."""
    for key, name in {
        "r.squared": "",
        **{f"{name.lower()}.r.squared": f"{pseudo_name(name)} " for name in _PSEUDO},
    }.items():
        if key in fit.measures:
            return [*filter(None, [name]), apa_r_squared(fit.measures[key]), ", "]
    return []


def _distinct(names: Sequence[str]) -> tuple[str, ...]:
    """A variable `x1` and level 1 of a factor `x` give two coefficients one name."""
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return tuple(distinct)


def _all_terms(fits: Sequence[FitSummary]) -> list[str]:
    return list(dict.fromkeys(term for fit in fits for term in fit.terms))


def fit_parts(fits: Sequence[FitSummary], noun: str) -> list[Part]:
    """How well each fits, on its own rows."""
    fields = (
        Field(noun, "", [fit.label for fit in fits], Role.LABEL),
        Field("nobs", heads.N, [fit.n for fit in fits], Role.COUNT),
        *measure_fields([fit.measures for fit in fits]),
    )
    function = "pseudo_fit_of_each" if any(fit.scale for fit in fits) else fits[0].measures_function
    code = wrapped_call(function, [list_code((fit.label, fit.name_in_r) for fit in fits)])
    return [RCall(code), ResultTable("fit", "Fit", fields, Layout.MATRIX, digits=4)]


def side_by_side(fits: Sequence[FitSummary], noun: str) -> list[Part]:
    """`noun` says what the labels name. JSON gets a line for each fit and term."""
    terms, with_p = _all_terms(fits), len(fits) <= _MOST_FITS_WITH_P
    wide = [Field("term", "", terms, Role.LABEL)]
    for fit in fits:
        numbers = fit.aligned(terms)
        head = heads.Head(fit.label, ((f"{fit.label} ", False), *heads.COEFFICIENT.published))
        wide.append(Field(f"{fit.label}.estimate", head, numbers["estimate"], Role.ESTIMATE))
        wide.append(Field(f"{fit.label}.std.error", heads.SE, numbers["std.error"], Role.ESTIMATE))
        if with_p:
            wide.append(Field(f"{fit.label}.p.value", heads.P, numbers["p.value"], Role.P_VALUE))
    long = (
        Field(noun, None, [fit.label for fit in fits for _ in fit.terms], Role.TEXT),
        Field("term", None, [term for fit in fits for term in fit.terms], Role.TEXT),
        *(
            Field(key, None, line)
            for key, line in zip(_KEYS, np.hstack([fit.numbers for fit in fits]), strict=True)
        ),
    )
    return [
        RCall(_code(fits, with_p)),
        ResultTable("side.by.side", "Coefficients side by side", tuple(wide), Layout.MIXED_UNITS, digits=4),
        ResultTable("coefficients", "Coefficients", long, Layout.HIDDEN),
        *(
            Note(text, about=("models", "side.by.side"))
            for text in (*_baseline_notes(fits), *_scale_notes(fits))
        ),
    ]


def _code(fits: Sequence[FitSummary], with_p: bool) -> str:
    tables = list_code((fit.label, fit.code) for fit in fits)
    return wrapped_call("side_by_side", [tables] if with_p else [tables, "p = FALSE"])


def _scale_notes(fits: Sequence[FitSummary]) -> list[str]:
    if len({(fit.scale, fit.outcome) for fit in fits}) > 1:
        if fits[0].logs_of and len({fit.logs_of for fit in fits}) == 1 and any(not fit.scale for fit in fits):
            return [_logarithm_note(fits)]
        is_named = len({fit.outcome for fit in fits}) > 1
        scales = (
            f"{fit.scale}{f' of {fit.outcome}' * is_named}" if fit.scale else fit.outcome for fit in fits
        )
        each = listed([f"{fit.label}: {scale}" for fit, scale in zip(fits, scales, strict=True)])
        return [f"The coefficients are on different scales ({each}), so their sizes cannot be compared."]
    if len({fit.outcome_coding for fit in fits}) > 1:
        each = "; ".join(f"{fit.label}: {', '.join(fit.outcome_coding)}" for fit in fits[:_MOST_PANELS])
        return [
            f"The fits differ in the outcome's event or categories ({each}), so their coefficients do "
            "not mean the same thing."
        ]
    return [fits[0].scale_text] if fits[0].scale else []


def _logarithm_note(fits: Sequence[FitSummary]) -> str:
    linked, logged = (listed([fit.label for fit in fits if bool(fit.scale) is has]) for has in (True, False))
    return (
        f"The coefficients are all on the log scale of {fits[0].logs_of[0]}. Those of {linked} compare "
        f"means, and those of {logged} compare typical (median) values. So with the same predictors the "
        "slopes can be set side by side, but not the intercepts."
    )


def _logs_of(model: Model) -> tuple[str, ...]:
    """The outcome whose natural logarithm the coefficients add up to, and any offsets. Else nothing."""
    logged, scale = logged_outcome(model), model.outcome_scale
    if logged and logged.base == math.e:
        return logged.argument, *sorted(offset_labels(model))
    if scale.link is LOG and not scale.is_chance:
        return plain_name(model.outcome_label), *sorted(offset_labels(model))
    return ()


def _baseline_notes(fits: Sequence[FitSummary]) -> list[str]:
    seen: dict[str, set[tuple[str, ...]]] = {}
    for fit in fits:
        for label, baseline in fit.baselines.items():
            seen.setdefault(label, set()).add(baseline)
    differing = [label for label, baselines in seen.items() if len(baselines) > 1]
    if not differing:
        return []
    return [
        f"The fits measure {listed(differing)} from different reference levels, so the intercept and the "
        "coefficients of those categories do not mean the same thing in each."
    ]


def interval_panels(fits: Sequence[FitSummary], level: float) -> PlotGrid:
    """A panel for each slope, as each has its own unit."""
    slopes = {term for fit in fits for term in fit.slopes}
    terms = [term for term in _all_terms(fits) if term in slopes] or _all_terms(fits)
    shown = terms[:_MOST_PANELS]
    aligned = [fit.aligned(shown) for fit in fits]
    labels, places = Axis("", tuple(fit.label for fit in fits)), np.arange(len(fits), dtype=np.float64)
    plots = []
    for index, term in enumerate(shown):
        ends = (
            np.array([fit[key][index] for fit in aligned]) for key in ("estimate", "conf.low", "conf.high")
        )
        estimates, low, high = ends
        plots.append(
            Plot(term, Axis(), labels, (Rule(slope=np.inf), Intervals(places, estimates, low, high)))
        )
    which = f"The first {len(shown)} coefficients" if len(shown) < len(terms) else "Coefficients"
    return PlotGrid(
        f"{which}, with {level_text(level)} intervals",
        tuple(plots),
        min(len(plots), 2 if len(plots) == 4 else 3),
    )
