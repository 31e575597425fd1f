"""Short ways to compare models and to refit without the selected rows."""

from regdesk.ui.features.analysing.analysis_form import open_form
from regdesk.ui.shell.commands import SELECTION_MENU, Command
from regdesk.ui.shell.steps import add_result
from regdesk.ui.shell.workbench import Workbench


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
