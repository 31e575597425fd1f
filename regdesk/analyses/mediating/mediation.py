"""Direct, indirect and total effects through parallel mediators, with percentile bootstrap intervals."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.mediating.paths import Paths
from regdesk.analyses.options import ModelChoice, Seed
from regdesk.analyses.predicting.given_values import PredictorChoice, PredictorChoices
from regdesk.analyses.randomness import Resamples, resampling_note, seed_code
from regdesk.analyses.resampling.bootstrapped import (
    by_unit,
    check_size,
    clusters_argument,
    lost_notes,
    require_enough_kept,
    units_text,
)
from regdesk.data.column import Column
from regdesk.data.table import Table
from regdesk.engine.arrays import Floats
from regdesk.engine.bootstrap import percentile_interval
from regdesk.engine.mediation import resampled_effects
from regdesk.formula.deparse import r_value
from regdesk.formula.schema import Coding
from regdesk.models.coefficients import interval_fields
from regdesk.models.increments import increment_of
from regdesk.models.linear.model import LinearModel
from regdesk.models.notes import error_notes, lone_units_text
from regdesk.models.r_blocks import level_argument, tests_code
from regdesk.models.r_code import model_name
from regdesk.models.requirements import require_intercept, require_no_aliases, require_residuals
from regdesk.results import heads
from regdesk.results.error_labels import with_error_labels
from regdesk.results.plots import Arrows, Axis, Plot, Texts
from regdesk.results.r_layout import breakable_vector, wrapped_call
from regdesk.results.result import (
    Field,
    Layout,
    Note,
    Part,
    RCall,
    Reading,
    Result,
    ResultTable,
    Role,
    Sentence,
)
from regdesk.results.wording import Piece, change, change_interval, level_text, number, plain_name, sentence
from regdesk.support.errors import UserError
from regdesk.support.phrases import listed
from regdesk.support.records import dataclass

_MOST_DRAWN = 3
_NO_CAUSE = (
    "“Effect” is only the usual name. These are associations, and data like these can also arise if the "
    "variables act in another order, or if something unmeasured affects two of them. Randomising X does not "
    "rule that out between a mediator and the outcome."
)


@dataclass(frozen=True, eq=False)
class Effects:
    """Arrays have a line for each column of x, and a column for each of `names`."""

    names: list[str]
    values: Floats
    errors: Floats
    low: Floats
    high: Floats


def compute(
    table: Table, model: LinearModel, x: Column | None, mediators: list[Column], reps: int, seed: int
) -> Result:
    require_intercept(model, "Indirect effects")
    require_no_aliases(model, "Indirect effects")
    require_residuals(model, "resample")
    if model.schema.formula.offsets:
        raise UserError(f"Mediation takes no offset. Remove it from {model.name}.")
    paths = Paths.of(model, None if x is None else x.name, [column.name for column in mediators])
    check_size(model, reps)
    draws = resampled_effects(*by_unit(model), paths.x_columns, paths.mediator_columns, reps, seed)
    require_enough_kept(model, len(draws), reps)
    effects = _effects(paths, draws)
    lines = range(min(len(paths.x_names), _MOST_DRAWN))
    parts: list[Part] = [
        _call(
            "mediation_paths",
            paths,
            *[f"tests = \\({model_name(model)}) {tests_code(model)}"] * model.is_robust,
        ),
        *with_error_labels([_path_table(paths)], model.spec),
        seed_code(seed),
        _call("mediation_effects", paths, f"times = {reps}{level_argument(model)}{clusters_argument(model)}"),
        _effect_table(paths, effects),
        resampling_note(
            f"Percentile intervals from {reps:,} resamples of the {units_text(model)}", seed, reps
        ),
        *lost_notes(model, reps - len(draws), reps),
        *_notes(paths, effects),
        *(_diagram(paths, line) for line in lines),
        *(part for line in lines for part in _words(paths, effects, line, reps)),
    ]
    method = (
        f"Indirect effects had bootstrap percentile intervals, from {reps:,} resamples of the "
        f"{units_text(model)}."
    )
    return Result(f"Mediation in {model.name}", parts, method=method)


def _effects(paths: Paths, draws: Floats) -> Effects:
    count, model = len(paths.mediators), paths.model
    direct, *indirect = np.eye(count + 1)
    names = [
        "Total",
        "Direct",
        *["Indirect, all"] * (count > 1),
        *(f"Indirect, {n}" for n in paths.mediator_names),
    ]
    sums = np.array([np.ones(count + 1), direct, *[1 - direct] * (count > 1), *indirect]).T
    draws = draws @ sums
    ends = np.apply_along_axis(percentile_interval, 0, draws, model.spec.level)
    # Every resample that can estimate these holds the same one row or cluster.
    lone = model.covariance.rests_on_one_unit(model.root_covariance.T)
    unmeasured = (lone[paths.x_columns] | lone[paths.mediator_columns].any())[:, None]
    errors, low, high = np.where(unmeasured, np.nan, [draws.std(axis=0, ddof=1), *ends])
    return Effects(names, paths.effects @ sums, errors, low, high)


def _call(function: str, paths: Paths, *settings: str) -> RCall:
    mediators = breakable_vector(r_value(term.label) for term in paths.mediators)
    arguments = [model_name(paths.model), f"x = {r_value(paths.x.label)}", f"mediators = {mediators}"]
    return RCall(wrapped_call(function, [*arguments, *settings]))


def _path_table(paths: Paths) -> ResultTable:
    outcome, xs, mediators = paths.model.outcome_label, paths.x_names, [t.label for t in paths.mediators]
    lines: list[tuple[Any, ...]] = [
        *(("a", x, mediator) for mediator in mediators for x in xs),
        *(("b", mediator, outcome) for mediator in mediators),
        *((path, x, outcome) for path in ("c' (direct)", "c (total)") for x in xs),
    ]
    estimate, error, statistic, p_value = np.vstack(
        [*paths.a.swapaxes(0, 1), paths.b, paths.direct, paths.total]
    ).T
    fields = (
        *(
            Field("term" if key == "from" else key, heads.word(key), texts, Role.TEXT)
            for key, texts in zip(("path", "from", "to"), zip(*lines, strict=True), strict=True)
        ),
        Field("estimate", heads.COEFFICIENT, estimate),
        Field("std.error", heads.SE, error),
        Field("statistic", heads.head("t", "*t*"), statistic, Role.STATISTIC),
        Field("p.value", heads.P, p_value, Role.P_VALUE),
    )
    return ResultTable("paths", "Path coefficients", fields, Layout.FRAME, digits=3)


def _effect_table(paths: Paths, effects: Effects) -> ResultTable:
    xs = paths.x_names
    fields = (
        Field("term", heads.head("x", "Predictor"), [x for x in xs for _ in effects.names], Role.TEXT),
        Field("effect", heads.word("effect"), effects.names * len(xs), Role.TEXT),
        Field("estimate", heads.word("Estimate"), effects.values.ravel()),
        Field("std.error", heads.head("Boot SE", "Bootstrap *SE*"), effects.errors.ravel()),
        *interval_fields(paths.model.spec.level, effects.low.ravel(), effects.high.ravel()),
    )
    title = f"Total, direct and indirect effects on {paths.model.outcome_label}, with bootstrap intervals"
    return ResultTable("effects", title, fields, digits=3)


def _notes(paths: Paths, effects: Effects) -> Iterator[Note]:
    yield Note(_NO_CAUSE)
    if paths.covariates:
        yield Note(f"Every path is adjusted for {listed(paths.covariates)}.")
    if np.isnan(effects.errors).any():
        yield Note(f"What rests on {lone_units_text(paths.model)} alone has no bootstrap interval (NA).")
    if len(paths.x_names) > _MOST_DRAWN:
        yield Note(f"Only the first {_MOST_DRAWN} comparisons are drawn and put into words.")
    yield from error_notes(paths.model)


def _step(paths: Paths, line: int) -> tuple[float, str, str]:
    """A change in x: its size, words to follow 'Where', and its name."""
    variable = paths.model.schema.variables[paths.x.variables[0]]
    name = plain_name(variable.label)
    if not variable.levels:
        increment = increment_of(paths.model, paths.x.variables[0])
        return increment.size, increment.words, name
    level = variable.levels[int(variable.contrasts[line].argmax())]
    base = (
        "the average of its levels" if variable.coding is Coding.SUM else variable.levels[variable.reference]
    )
    return 1.0, f"{name} is {level} rather than {base}", f"{name} ({level} against {base})"


def _diagram(paths: Paths, line: int) -> Plot:
    """Mediators stand above and below the direct path, in turn."""
    count, level = len(paths.mediators), paths.model.spec.level
    heights = np.array([(place // 2 + 1.0) * (-1) ** place for place in range(count)])
    middle, flat = np.ones(count), np.zeros(count)

    def text(symbol: str, path: Floats) -> str:
        return f"{symbol} = {number(path[0])}{'*' * bool(path[3] < 1 - level)}"

    labels = (
        *(text("a", path) for path in paths.a[line]),
        *(text("b", path) for path in paths.b),
        f"{text('c′', paths.direct[line])} ({text('c', paths.total[line])})",
    )
    names = (_step(paths, line)[2], plain_name(paths.model.outcome_label), *paths.mediator_names)
    layers = (
        Arrows(
            np.r_[flat, middle, 0],
            np.r_[flat, heights, 0],
            np.r_[middle, 2 * middle, 2],
            np.r_[heights, flat, 0],
            labels,
        ),
        Texts(np.r_[0, 2, middle], np.r_[0, 0, heights], names, boxed=True),
    )
    return Plot(
        f"The assumed paths (c′ direct, c total, * p < {1 - level:.3g})", Axis(), Axis(), layers, diagram=True
    )


def _words(paths: Paths, effects: Effects, line: int, reps: int) -> Iterator[Reading | Sentence]:
    level = paths.model.spec.level
    outcome = plain_name(paths.model.outcome_label)
    size, where, x = _step(paths, line)
    found = np.column_stack([effects.values[line], effects.low[line], effects.high[line]])
    total, direct, indirect = found[0], found[1], found[-len(paths.mediators) :]

    def amount(effect: Floats) -> str:
        return f"{change(size * effect[0])} {change_interval(level, size * effect[1], size * effect[2])}"

    def apa(effect: Floats) -> str:
        return f"{number(effect[0])}, {level_text(level)} CI [{number(effect[1])}, {number(effect[2])}]"

    through = list(zip(paths.mediator_names, indirect, strict=True))
    texts = [
        f"Where {where}, {outcome} is on average "
        f"{amount(total)}{', holding the covariates constant' * bool(paths.covariates)}.",
        *(f"The part that goes with {name} is {amount(effect)}." for name, effect in through),
        f"With {listed(paths.mediator_names)} held constant{' too' * bool(paths.covariates)}, it is "
        f"{amount(direct)}.",
    ]
    if clear := [name for name, (_, low, high) in through if low > 0 or high < 0]:
        texts.append(f"That fits mediation by {listed(clear)}, but cannot prove it.")
    if unclear := [name for name, (_, low, high) in through if low <= 0 <= high]:
        texts.append(f"For {listed(unclear)}, the data are compatible with no indirect part.")
    yield Reading(" ".join(texts))
    if not np.isnan(found).any():
        pieces: list[Piece] = [f"through {name} was {apa(effect)}; " for name, effect in through]
        yield sentence(
            f"The indirect association of {x} with {outcome} ",
            *pieces,
            f"the direct association was {apa(direct)}, and the total was {apa(total)} (percentile "
            f"bootstrap, {reps:,} resamples).",
        )


ANALYSIS = Analysis(
    "mediation",
    "Mediation",
    "How much of a predictor's association with the outcome runs through other variables. The model's "
    "predictors must be X, the mediators and any covariates.",
    "Analyse/Read the model",
    290,
    (
        ModelChoice(),
        PredictorChoice("x", "Predictor (X)", help="Automatic: the first predictor that is no mediator."),
        PredictorChoices("mediators", "Mediators"),
        Resamples(),
        Seed(),
    ),
    compute,
    needs=LinearModel,
)
