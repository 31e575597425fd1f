"""Would a power of one predictor improve the fit?"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from regdesk.data.column import Kind
from regdesk.engine.arrays import Floats, Ints
from regdesk.engine.misfit import single_gains
from regdesk.formula.deparse import deparse
from regdesk.formula.spec import ModelSpec
from regdesk.formula.syntax import Name, variable_names
from regdesk.models.checks import steps
from regdesk.models.checks.cures import with_better_cures
from regdesk.models.diagnostics import DIAGNOSTICS
from regdesk.models.interfaces import HasDiagnostics, HasSubmodels
from regdesk.models.kinds import fit_model
from regdesk.models.model import Model
from regdesk.models.parts import sampled, spans_constant
from regdesk.models.projection import ProjectionModel
from regdesk.models.r_code import fit_code, model_name
from regdesk.models.significance import method_arguments
from regdesk.results import heads
from regdesk.results.advice import advice
from regdesk.results.charts import smooth
from regdesk.results.checks import Check, Tested, Verdict, qualified, tested, weigh
from regdesk.results.plots import Axis, Plot, Points, Rule
from regdesk.results.r_layout import wrapped_call
from regdesk.results.result import AddModel, ChangeModel, Offer, RCall, Refusal
from regdesk.results.wording import percent, plain_name
from regdesk.support.errors import UserError
from regdesk.support.phrases import listed, with_article

_NAME = "Curvature"
_UNTRIED = "A missing interaction is not looked for."
_SHARE_THAT_MATTERS = 0.01


def next_powers(model: Model) -> dict[int, int]:
    """By numeric variable with a term of its own: 2 if it is straight, and 3 if it has a square too."""
    variables, found = model.schema.variables, {}
    names = {index: variable_names(variables[index].node) for index in model.schema.predictors}
    uses = Counter(name for used in names.values() for name in used)
    alone = [
        term.variables[0] for term in model.schema.terms if len(term.variables) == len(term.columns) == 1
    ]
    labels = {variables[index].label for index in alone}
    for index in (k for k in alone if not variables[k].levels):
        power = 2 + (deparse(steps.raised(variables[index].node, 2)) in labels)
        if all(uses[name] == power - 1 for name in names[index]):
            found[index] = power
    return found


def power_gains(model: ProjectionModel, powers: dict[int, int]) -> Floats:
    """The share of the working residuals that each power would explain. NaN for one that adds nothing."""
    columns = {term.variables: term.columns[0] for term in model.schema.terms}
    spreads = np.linalg.norm(model.fit.factor[:, [columns[index,] for index in powers]], axis=0)
    centres, cubed = np.zeros((len(powers), 1)), np.array(list(powers.values())) == 3
    if spans_constant(model):
        centres[:, 0] = [model.design.variable(index, sampled(model)).mean() for index in powers]

    def raised(rows: slice) -> Floats:
        block: Floats = np.array([model.design.variable(index, rows) for index in powers]) - centres
        block /= np.where(spreads > 0, spreads, 1)[:, None]
        squares = block * block
        squares[cubed] *= block[cubed]
        return squares

    return single_gains(model.basis(), raised)


def predictor_plot(model: HasDiagnostics, index: int) -> Plot:
    residuals, variable = model.diagnostic_residuals, model.schema.variables[index]
    x, y, label = model.design.variable(index)[residuals.places], residuals.values, plain_name(variable.label)
    dates = isinstance(variable.node, Name) and model.table[variable.node.name].kind is Kind.DATE
    return Plot(
        f"Residuals against {label} ({model.name})",
        Axis(model.title_of(label), dates=dates),
        Axis(residuals.name),
        (Rule(), Points(x, y, model.rows[residuals.places]), smooth(x, y)),
    )


def curvature(
    model: HasSubmodels,
    working_fits: Callable[[], Sequence[ProjectionModel]],
    as_tested: Callable[[HasSubmodels], HasSubmodels] = lambda curved: curved,
) -> Check:
    """The residuals of `working_fits` pick the likeliest predictor, and a fit with its power tests it."""
    assert isinstance(model, HasDiagnostics)
    powers, plot = next_powers(model), partial(DIAGNOSTICS["residuals"].plot, model)
    gains = np.sum([power_gains(fit, powers) for fit in working_fits()], axis=0) if powers else np.zeros(0)
    tried: Ints = np.array(list(powers), dtype=np.intp)[~np.isnan(gains)]
    passed_over = _passed_over(model, powers)
    if not len(tried) and not passed_over:
        explanation = f"The model fits no straight line that could bend. {_UNTRIED}"
        return Check(_NAME, Verdict.FINE, "no line to bend", explanation, plot)
    if not len(tried):
        return Check(_NAME, Verdict.UNKNOWN, "no plain predictor", passed_over.strip(), plot)
    index = list(powers)[int(np.nanargmax(gains))]
    variable, plot = model.schema.variables[index], partial(predictor_plot, model, index)
    name, offer = plain_name(variable.label), steps.add_power(model, variable.node, powers[index])
    assert isinstance(offer.step, AddModel)
    if model.df < 2 or (curved := _fitted(model, offer.step.spec)) is None:
        explanation = f"With a curve for {name} the model cannot be fitted, so the curve cannot be tested."
        return Check(_NAME, Verdict.UNKNOWN, "too few rows", explanation, plot)
    title = f"Test of a {steps.POWER_NAMES[powers[index]]} term for {name}"
    title += f" (the best of {len(tried)})" * (len(tried) > 1)
    label = deparse(steps.raised(variable.node, powers[index]))
    test, gain = _test(model, as_tested(curved), label, title)
    if math.isnan(test.p_value):
        return Check(_NAME, Verdict.UNKNOWN, "too few rows", "Too few rows show the curve to test it.", plot)
    # Each θ has its own deviance, so a gain is set against the deviance that it was measured in.
    share = gain / (gain + curved.deviance) if gain else 0.0
    if curved.kind is model.kind:
        share = min(max(gain, model.deviance - curved.deviance) / model.deviance, 1)
    verdict = weigh(test.p_value * len(tried), share >= _SHARE_THAT_MATTERS)
    size = f"a curve explains {percent(share)} of the deviance"
    if verdict is Verdict.FINE:
        names = listed([plain_name(model.schema.variables[k].label) for k in tried])
        explanation = (
            f"The fit does not clearly improve with a further curve for {names}.{passed_over} {_UNTRIED}"
        )
        return Check(_NAME, verdict, size, explanation, plot, [test])
    explanation = qualified(
        verdict,
        f"The effect of {name} bends more than the model allows: {size} (the misfit that is left).",
        f"Predictions are off in some ranges of {name}, and its coefficient may hide a rise and a fall.",
    )
    label = offer.label + f", in {with_article(curved.kind.title)} model" * (curved.kind is not model.kind)
    offer = Offer(label, AddModel(replace(curved.spec, name=model.name)))
    return Check(
        _NAME,
        verdict,
        size,
        explanation + passed_over,
        plot,
        [test],
        with_better_cures(model, index, [offer]),
    )


def _passed_over(model: Model, powers: dict[int, int]) -> str:
    variables = model.schema.variables
    seen = {name for index in powers for name in variable_names(variables[index].node)}
    others = [
        plain_name(variables[index].label)
        for index in model.schema.predictors
        if not (variables[index].levels or seen.issuperset(variable_names(variables[index].node)))
    ]
    return (
        (f" No further curve was tried for {listed(others)}" + advice(": judge by the plots") + ".")
        if others
        else ""
    )


def _fitted(model: Model, spec: ModelSpec) -> HasSubmodels | None:
    """A curve may separate the outcomes, or use up all the extra spread. The refusal says what fits then."""
    try:
        try:
            curved = fit_model(model.table, replace(spec, name=f"{model.name}.curved"))
        except Refusal as refusal:
            changes = [offer.step for offer in refusal.offers if isinstance(offer.step, ChangeModel)]
            if not changes:
                raise
            curved = fit_model(model.table, changes[0].spec)
    except UserError:
        return None
    assert isinstance(curved, HasSubmodels)
    return curved if curved.rank > model.rank else None


def _test(model: HasSubmodels, curved: HasSubmodels, label: str, title: str) -> tuple[Tested, float]:
    """With the fall in deviance that it stands for."""
    smaller, larger = model_name(model), model_name(curved)
    if (
        curved.is_robust
        or curved.spec.firth
        or curved.parameter_count - curved.rank != model.parameter_count - model.rank
    ):
        test = curved.term_test([next(term for term in curved.schema.terms if term.label == label)])
        smaller = smaller if curved.kind is model.kind else f"update({larger}, . ~ . - {label})"
    else:
        test = curved.test_against(model)
    code = RCall(
        f"{fit_code(curved)}\n{wrapped_call('step_test', [smaller, larger, *method_arguments(curved)])}"
    )
    heading = heads.head("Statistic", "*F*" if test.is_f else "χ²")
    shown = tested("curve", title, code, heading, test.statistic, test.p_value, df=test.df1)
    return shown, test.chi_squared * curved.covariance.dispersion
