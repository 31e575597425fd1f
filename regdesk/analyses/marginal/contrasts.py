"""Planned contrasts among marginal means, as emmeans' `contrast` gives them, with Cohen's d."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.checking.levene import levene_parts
from regdesk.analyses.marginal.contrast_plans import Levels, Plan
from regdesk.analyses.marginal.contrast_tests import adjusted, cohens_d, contrasts_among
from regdesk.analyses.marginal.emmeans_code import printing_code
from regdesk.analyses.marginal.inferences import Inferences
from regdesk.analyses.marginal.level_options import LevelChoice, LevelWeights, Weights
from regdesk.analyses.marginal.margin_words import apa_estimate
from regdesk.analyses.marginal.margins import Margins
from regdesk.analyses.marginal.means import GROUP_OPTIONS, compared_groups, shown_with
from regdesk.analyses.marginal.reference_grid import ReferenceGrid
from regdesk.analyses.marginal.simple_slopes import chosen_predictor
from regdesk.analyses.options import Choice, ModelChoice
from regdesk.analyses.predicting.new_data_code import spare_name
from regdesk.data.column import Column
from regdesk.data.table import Table
from regdesk.models.estimates import Estimates
from regdesk.models.linear.model import LinearModel
from regdesk.models.linear_predictor import HasLinearPredictor
from regdesk.models.model import Model
from regdesk.models.notes import with_error_notes
from regdesk.models.r_code import model_name
from regdesk.models.requirements import require_residuals
from regdesk.results import heads
from regdesk.results.error_labels import with_error_labels
from regdesk.results.plots import Axis, Intervals, Plot, Rule
from regdesk.results.r_layout import wrapped_call
from regdesk.results.result import Field, Note, Part, RCall, Reading, Result, ResultTable, Role
from regdesk.results.wording import Italic, Piece, level_text, sentence
from regdesk.support.errors import UserError
from regdesk.support.phrases import counted, listed
from regdesk.support.records import dataclass
from regdesk.support.sharing import cached_property

_MOST_LEVELS, _MOST_CONTRASTS = 100, 5000
_MOST_READ, _MOST_DRAWN = 6, 30
_USUAL_METHODS = {"control": "dunnett", "pairs": "tukey"}


@dataclass(frozen=True, eq=False)
class Contrasts:
    margins: Margins
    plan: Plan
    method: str

    @property
    def model(self) -> Model:
        return self.margins.grid.model

    @property
    def size(self) -> int:
        return len(self.plan.labels)

    @property
    def ratio_name(self) -> str:
        return "" if self.plan.is_trend else self.margins.ratio_name

    @cached_property
    def estimates(self) -> Estimates:
        return contrasts_among(self.margins.compared, self.plan.weights)

    @cached_property
    def tested(self) -> Inferences:
        found, level = self.estimates, self.model.spec.level
        if self.method == "tukey":
            tested = Inferences(found.values, found.errors, found.df, level, self.margins.family)
        else:
            tested = adjusted(found, self.size, self.method, level)
        return tested.as_ratios() if self.ratio_name else tested

    @cached_property
    def sizes(self) -> Inferences | None:
        """With weights, σ is no standard deviation of the outcome."""
        model = self.model
        if self.plan.is_trend or not isinstance(model, LinearModel) or model.frame.weights is not None:
            return None
        return cohens_d(self.estimates, model.sigma, model.df, model.spec.level)

    @cached_property
    def cells(self) -> list[int]:
        """For each contrast, the first of the means that it is among."""
        return (np.arange(len(self.estimates.values)) // self.size * self.margins.family).tolist()

    @cached_property
    def labels(self) -> list[str]:
        labels = [label.replace(" - ", " / ") if self.ratio_name else label for label in self.plan.labels]
        return labels * (len(self.cells) // self.size)

    def name(self, line: int) -> str:
        return self.labels[line] + self._setting(line)

    def phrase(self, line: int) -> str:
        return self.plan.phrases[line % self.size] + self._setting(line)

    def _setting(self, line: int) -> str:
        margins, cell = self.margins, self.cells[line]
        where = f" where {margins.place(cell, margins.shown[1:])}" if margins.shown[1:] else ""
        category = margins.category(cell)
        return where + f" (chance of {category})" * bool(category)

    def naming_fields(self) -> list[Field]:
        within = {by: values[self.cells] for by, values in [*self.margins.cells.items()][1:]}
        return [
            Field("contrast", heads.word("contrast"), self.labels, Role.TEXT),
            *self.margins.cell_fields(within),
        ]


def compute(
    table: Table,
    model: Model,
    factor: Column | None,
    by: Column | None,
    overall: bool,
    compare: str,
    control: str | None,
    own: Weights,
    adjust: str,
) -> Result:
    grid = ReferenceGrid.of(model, {})
    within = chosen_predictor(grid, by)
    name = chosen_predictor(grid, factor) or next(iter(compared_groups(grid, within)), None)
    if name is None or name not in grid.groups:
        lack = f"{name} has no groups in {model.name}" if name else f"{model.name} has no groups to compare"
        raise UserError(
            f"{lack}. If a number stands for groups, edit the model, select it and click As categories."
        )
    require_residuals(model, "test")
    shown = shown_with(grid, name, within, overall)
    margins = Margins(grid.spread_out(shown), shown, with_pairs=False)
    if margins.family > _MOST_LEVELS:
        raise UserError(f"Contrasts take up to {_MOST_LEVELS} groups, and {name} has {margins.family:,}.")
    plan = _plan(
        Levels(grid.predictors[name], grid.values[name], margins.level_labels), compare, control, own
    )
    if (count := len(plan.labels) * len(margins.cells[name]) // margins.family) > _MOST_CONTRASTS:
        raise UserError(
            f"That makes {count:,} contrasts, and the limit is {_MOST_CONTRASTS:,}. Choose fewer."
        )
    method = _USUAL_METHODS.get(compare, "holm") if adjust == "automatic" else adjust
    found = Contrasts(margins, plan, method if len(plan.labels) > 1 else "none")
    parts = [
        *margins.parts(),
        *_tables(found),
        *margins.notes(),
        *(replace(note, under=note.under or "contrasts") for note in _notes(found)),
        *_plot(found),
        *_words(found),
    ]
    spreads = levene_parts(model, shown) if isinstance(model, LinearModel) else ()
    return Result(
        f"Planned contrasts in {model.name}",
        with_error_notes([*with_error_labels(parts, model.spec), *spreads], model),
    )


def _plan(levels: Levels, compare: str, control: str | None, own: Weights) -> Plan:
    match compare:
        case "control":
            return levels.against_control(control)
        case "pairs":
            return levels.every_pair()
        case "trend":
            return levels.trends()
        case "own":
            return levels.own(own)
    return levels.helmert(earlier=compare == "reverse-helmert")


def _tables(found: Contrasts) -> Iterator[Part]:
    model, grid, margins = found.model, found.margins.grid, found.margins
    name, is_dunnett = spare_name("planned", model), found.method == "dunnett"
    arguments = [
        margins.compared_code,
        found.plan.code,
        f'adjust = "{"mvt" if is_dunnett else found.method}"',
    ]
    arguments += ["ratios = FALSE"] * bool(found.plan.is_trend and margins.ratio_name)
    if is_dunnett:
        yield RCall("set.seed(1)  # R finds Dunnett's values by simulation, to about three decimals")
    yield RCall(
        f"{wrapped_call(f'{name} <- emmeans::contrast', arguments)}\n{printing_code(grid, name, 4, 'TRUE')}"
    )
    fields = found.tested.fields(
        margins.ratio_heading if found.ratio_name else heads.word("estimate"), tests=True
    )
    title = f"Planned contrasts for {margins.shown[0]}" + f" ({found.method.capitalize()})" * (
        found.method != "none"
    )
    yield ResultTable("contrasts", title, (*found.naming_fields(), *fields), digits=4)
    if found.sizes:
        fitted, sizes = model_name(model), spare_name("sizes", model)
        arguments = [name, f"sigma({fitted})", f"df.residual({fitted})", '"identity"']
        yield RCall(
            f"{wrapped_call(f'{sizes} <- emmeans::eff_size', arguments)}\n{printing_code(grid, sizes, 3)}"
        )
        fields = found.sizes.fields(heads.head("effect.size", "*d*"), tests=False)[:5]
        yield ResultTable("effect.sizes", "Cohen's d", (*found.naming_fields(), *fields), digits=3)


def _notes(found: Contrasts) -> Iterator[Note]:
    margins, model = found.margins, found.model
    if found.plan.note:
        yield Note(found.plan.note)
    family = counted(found.size, "contrast") + " of each set" * (len(found.cells) > found.size)
    if found.method == "holm":
        yield Note(
            f"For the {family}, p-values are adjusted by Holm's method, and intervals by Bonferroni's."
        )
    elif found.method != "none":
        yield Note(f"Tests and intervals are adjusted ({found.method.capitalize()}) for the {family}.")
    elif found.size > 1:
        yield Note(
            f"Nothing is adjusted for the {family}. That suits only a few, chosen before seeing the data."
        )
    if margins.ratio_name:
        scale = f"on the scale of {model.link_scale}"
        odds = " An odds ratio is not a ratio of chances." * margins.grid.scale.is_chance
        yield Note(
            f"Trends are {scale}."
            if found.plan.is_trend
            else f"Groups are averaged and compared {scale}.{odds}"
        )
    if found.sizes:
        others = [name for name in margins.grid.values if name not in margins.shown]
        larger = (
            f" That leaves out what {listed(others)} explain{'s' * (len(others) == 1)}, so d is usually "
            "larger than from the groups' own SDs."
        )
        yield Note(
            f"Cohen's d is in residual SDs, and its intervals are not adjusted.{larger * bool(others)}",
            under="effect.sizes",
        )


def _plot(found: Contrasts) -> Iterator[Plot]:
    tested, count = found.tested, len(found.cells)
    if count <= _MOST_DRAWN and not found.plan.is_trend:
        quantity = found.ratio_name.capitalize() or f"Difference in the {found.margins.grid.scale.quantity()}"
        layers = (
            Rule(x=float(bool(found.ratio_name)), slope=np.inf),
            Intervals(np.arange(float(count)), tested.values, *tested.ends),
        )
        names = Axis(categories=tuple(map(found.name, range(count))))
        across = Axis(quantity, logarithmic=bool(found.ratio_name))
        yield Plot(f"Contrasts with {level_text(tested.level)} intervals", across, names, layers)


def _words(found: Contrasts) -> Iterator[Part]:
    tested = found.tested
    if not len(known := np.flatnonzero(~np.isnan(tested.p_values))):
        return
    null = "trend" if found.plan.is_trend else "difference"
    clear = [found.phrase(line) for line in known.tolist() if tested.p_values[line] < 1 - tested.level]
    texts = [
        f"At the {level_text(1 - tested.level)} level there is evidence of a {null} for: "
        f"{'; '.join(clear[:_MOST_READ])}"
        f"{f'; and {len(clear) - _MOST_READ:,} more' * (len(clear) > _MOST_READ)}."
    ] * bool(clear)
    if len(clear) < len(known):
        texts.append(
            f"For {'the rest' if clear else 'every contrast'}, the data are compatible with no {null}."
        )
    yield Reading(" ".join(texts))
    if len(known) <= _MOST_READ:
        pieces: list[Piece] = []
        quantity = found.ratio_name or ("estimate" if found.plan.is_trend else "difference")
        for line in known.tolist():
            pieces.append(f". For {found.phrase(line)}, the {quantity} was ")
            pieces += apa_estimate(tested, line, is_ratio=bool(found.ratio_name))
            if found.sizes:
                pieces += [", ", Italic("d"), f" = {found.sizes.values[line]:.2f}"]
        method = f" ({found.method.capitalize()}-adjusted)" * (found.method != "none")
        tests = "A planned contrast" if len(known) == 1 else "Planned contrasts"
        opening = f"{tests}{method} compared the levels of {found.margins.shown[0]}"
        yield sentence(opening, *pieces, ".")


ANALYSIS = Analysis(
    "contrasts",
    "Planned contrasts",
    "Test the comparisons among groups that you chose before seeing the data.",
    "Analyse/Interactions and groups",
    705,
    (
        ModelChoice(),
        *GROUP_OPTIONS,
        Choice(
            "compare",
            "Contrasts",
            choices=(
                ("control", "Each against a control"),
                ("trend", "Trends: linear, quadratic…"),
                ("helmert", "Each against the later ones (Helmert)"),
                ("reverse-helmert", "Each against the earlier ones (R's Helmert)"),
                ("pairs", "Every pair"),
                ("own", "My own weights"),
            ),
        ),
        LevelChoice("control", "Control", only_with=("compare", "control")),
        LevelWeights(
            "own",
            "Weights",
            only_with=("compare", "own"),
            help="Groups with positive weights are set against those with negative weights.",
        ),
        Choice(
            "adjust",
            "Adjust for their number",
            choices=(
                ("automatic", "Automatic"),
                ("holm", "Holm"),
                ("bonferroni", "Bonferroni"),
                ("none", "No"),
            ),
            help="Automatic: Dunnett against a control, Tukey for every pair, and otherwise Holm.",
        ),
    ),
    compute,
    needs=HasLinearPredictor,
    pooled=compute,
)
