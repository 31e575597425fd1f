"""Short ways to compare models and to refit without the selected rows."""

from dataclasses import replace
from typing import Any

from regdesk.analyses.curves.compare_curves import OtherCurves
from regdesk.ui.features.analysing.analysis_form import open_form
from regdesk.ui.features.analysing.editors import Editor, OptionsForm, editor_for, models_editor
from regdesk.ui.features.builder.guided import GuidedBuilder
from regdesk.ui.shell.commands import SELECTION_MENU, Command
from regdesk.ui.shell.steps import add_result
from regdesk.ui.shell.workbench import Workbench
from regdesk.ui.widgets.basics import STRETCH, button, column, holding, label, named, row

_ONLY_CURVES = (
    "Only curves are listed. To compare a linear model, build it as a Curve, such as y ~ a + b * x."
)


@editor_for.register
def _other_curves(option: OtherCurves, value: Any, form: OptionsForm) -> Editor:
    def build() -> None:
        spec = form.context.spec(form.value_of("model"))
        hint = f"Change the curve or the equation. Then click Compare, to set it beside {spec.name}."
        form.reject()
        GuidedBuilder(form.bench, spec, hint).open()

    ticks, more = models_editor(option, value, form), button("Build another curve…", build)
    parts = column(
        named(ticks.widget, option.label), label(_ONLY_CURVES, wrap=True, faint=True), row(more, STRETCH)
    )
    return replace(ticks, widget=holding(parts))


def install(bench: Workbench) -> None:
    session = bench.session

    def refit_without_selection() -> None:
        add_result(bench, "without-rows", {"rows": session.table.row_ids[session.selected_rows].tolist()})

    bench.commands.add(
        Command(
            "compare",
            "&Compare models…",
            "Model",
            310,
            lambda: open_form(bench, "compare"),
            icon="compare",
            enabled=bench.has_model,
            toolbar=(310, "Compare"),
            tip="Test whether a larger model fits better, and set the coefficients side by side.",
        ),
        Command(
            "compare-with-intercept",
            "Compare with the intercept-only model",
            "Analyse/Compare models",
            310,
            lambda: add_result(bench, "compare", {"models": [session.model_id]}),
            enabled=bench.has_model,
            tip="Test whether the selected model does better than predicting the mean for every row.",
        ),
        Command(
            "refit-without-selection",
            "&Refit without the selected rows",
            SELECTION_MENU,
            150,
            refit_without_selection,
            enabled=lambda: bench.has_model() and bench.has_selection(),
            tip="See the selected model's coefficients with and without these rows. The data stays as it is.",
        ),
    )
