"""Adding models and results to the document, for menus, forms and one-click offers alike."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from regdesk.analyses.analysis import find_analysis
from regdesk.project.document import Document
from regdesk.project.edits.variables import with_computed
from regdesk.project.figure_styles import with_first_style
from regdesk.results.figure_style import FigureStyle
from regdesk.results.plots import FormLink, Link
from regdesk.results.result import AddModel, ChangeModel, SelectRows, Step
from regdesk.ui.shell.workbench import Workbench


def add_result(
    bench: Workbench, name: str, options: Mapping[str, Any] | None = None, style: FigureStyle | None = None
) -> None:
    """Options not given take their defaults for the selected model. `style` is for a result's one figure."""
    session, analysis, given = bench.session, find_analysis(name), options or {}
    values = {**analysis.initial_values(session.context, given.get("model", session.model_id)), **given}
    session.edit(
        f"Add {analysis.title}",
        lambda document: with_first_style(document.with_new_block(name, values), style),
        lambda: bench.reveal_requested.emit(session.document.blocks[-1].id),
    )


def show_new_model(bench: Workbench) -> None:
    """Select the model just added, and bring its results into view."""
    document = bench.session.document
    bench.session.choose_model(document.models[-1].id)
    show_model_results(bench)


def show_model_results(bench: Workbench) -> None:
    for block in bench.session.document.blocks:
        if block.model_ids == [bench.session.model_id]:
            bench.reveal_requested.emit(block.id)
            return


def take_step(bench: Workbench, step: Step) -> None:
    match step:
        case FormLink(analysis, options):
            bench.session.choose_model(options["model"])
            bench.commands[f"analysis-{analysis}"].trigger()
        case Link(analysis, options):
            add_result(bench, analysis, options)
        case AddModel(spec):

            def add(document: Document) -> Document:
                return document.with_new_model(replace(spec, name=document.next_model_name()))

            bench.session.edit("New model", add, lambda: show_new_model(bench))
        case ChangeModel(spec, computed):

            def change(document: Document) -> Document:
                # In this order, a dot in the formula does not take in the new variable.
                changed = document.with_model(spec)
                return with_computed(changed, *computed) if computed else changed

            bench.session.edit(f"Edit {spec.name}", change)
        case SelectRows(rows):
            bench.session.select(rows)
