"""Short ways to get a table, a model or a result."""

from regdesk.analyses.analysis import catalogue, find_analysis
from regdesk.data.column import Column
from regdesk.data.readers import read_table
from regdesk.data.table import Table
from regdesk.formula.spec import ModelSpec
from regdesk.models.cache import Context
from regdesk.models.kinds import fit_model
from tests.helpers.paths import CASES, shared

HAPPINESS = "happiness ~ lgdp + support + hle + freedom + generosity + corruption"
REFERENCE = "yield ~ dose + mass + group"
REFERENCE_FIT = [5.69166677620, 1.72412298047, 0.00460348836, -1.87354759880, -4.48219056081]
WITHOUT_DEFAULTS = {"mediation"}
"""Analyses that have no result until the user has chosen variables."""


def table_of(**columns):
    def column(name, values):
        is_text = any(isinstance(value, str) for value in values[:50])
        return Column.of_text(name, list(values)) if is_text else Column.numeric(name, values)

    return Table.of([column(name, values) for name, values in columns.items()], "d")


def linear_analyses():
    """By name, all but those that need another kind of model, or choices."""
    return {
        name: analysis
        for name, analysis in catalogue().items()
        if not (analysis.refusal(ModelSpec("y ~ x")) or name in WITHOUT_DEFAULTS)
    }


def case(name):
    return read_table(CASES / name).table


def fault(name):
    return read_table(CASES.parent / "faults" / "results" / name).table


def textbook(name="whr2024"):
    return read_table(shared(f"textbook/{name}.csv")).table


def fit(table, formula, **settings):
    return fit_model(table, ModelSpec(formula, **settings))


def analyse(name, table, *models, **options):
    """Models are formulas or ModelSpecs, and get the ids 1, 2...; the last is the selected one."""
    specs = tuple(
        model if isinstance(model, ModelSpec) else ModelSpec(model, f"M{number}", number)
        for number, model in enumerate(models, start=1)
    )
    analysis, context = find_analysis(name), Context(table, specs)
    return analysis.run(
        context, {**analysis.initial_values(context, specs[-1].id if specs else None), **options}
    )


def expected_output(call):
    """The lines that R printed for this call in the textbook's transcript."""
    transcript = shared("textbook/expected.txt").read_text(encoding="utf-8")
    return (transcript + "> ").split(f"> {call}\n")[1].split("\n> ")[0].removesuffix("\n").split("\n")
