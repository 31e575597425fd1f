"""The toolbar's Predict button, and the what-if profiler."""

from regdesk.analyses.predicting.predict import ANALYSIS
from regdesk.ui.features.analysing.analysis_form import open_form
from regdesk.ui.features.profiler.pane import ProfilerPane
from regdesk.ui.shell.commands import Command
from regdesk.ui.shell.docks import Place
from regdesk.ui.shell.workbench import Workbench

_TITLE = "What-if profiler"


def install(bench: Workbench) -> None:
    pane = ProfilerPane(bench)
    pane.setProperty("help_topic", _TITLE)
    dock = bench.docks.add("profiler", _TITLE, pane, Place.RIGHT, 150, shown=False)
    reveal = pane.follow_model(dock).reveal

    tip = "Drag each predictor's value and watch the prediction follow."
    bench.commands.add(
        Command("profiler", _TITLE, "Analyse/Predict", 410, reveal, enabled=bench.has_model, tip=tip),
        Command(
            "predict",
            "&Predict…",
            "Model",
            320,
            lambda: open_form(bench, "predict"),
            icon="predict",
            enabled=bench.has_model,
            toolbar=(320, "Predict"),
            tip=ANALYSIS.description,
        ),
    )
