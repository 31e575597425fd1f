"""Computing a document's blocks, and knowing when a computed one is still current."""

import json
from collections.abc import Hashable
from dataclasses import dataclass, replace

from regdesk.analyses.analysis import catalogue, find_analysis
from regdesk.models.cache import Context
from regdesk.project.document import Block, Document
from regdesk.project.figure_labels import labels_in_force
from regdesk.report.items import with_labels
from regdesk.results.plots import Figure, Plot, PlotGrid
from regdesk.results.result import Note, Part, Refusal, Result
from regdesk.support.errors import UserError, explain_fault
from regdesk.support.progress import Cancelled


@dataclass(frozen=True, eq=False)
class Outcome:
    """A block's result, or the reason why it has none."""

    inputs: Hashable
    result: Result
    error: UserError | None = None


def context_for(document: Document, previous: Context | None = None) -> Context:
    """Keeps the previous context's fits where they still hold."""
    if previous is None or previous.table is not document.table:
        return Context(document.table, document.models)
    fitted = {spec: model for spec, model in previous.fitted.copy().items() if spec in document.models}
    return replace(previous, specs=document.models, fitted=fitted)


def inputs_of(document: Document, block: Block) -> Hashable:
    """Everything that the block's result depends on."""
    models = tuple(document.model(model_id) for model_id in block.model_ids)
    return document.table, models, block.analysis, json.dumps(block.options, sort_keys=True)


def compute_block(document: Document, block: Block, context: Context) -> Outcome:
    inputs = inputs_of(document, block)
    try:
        return Outcome(inputs, find_analysis(block.analysis).run(context, block.options))
    except Cancelled:
        raise
    except Exception as error:
        failure = explain_fault(error)
    offers = failure.offers if isinstance(failure, Refusal) else ()
    return Outcome(inputs, Result(title_of(block), [Note(str(failure)), *offers]), failure)


def title_of(block: Block) -> str:
    return catalogue()[block.analysis].title if block.analysis in catalogue() else block.analysis


def labelled(result: Result, block: Block) -> Result:
    """With the user's own titles and axis labels on its figures."""
    numbers = {id(figure): number for number, figure in enumerate(result.figures)}

    def relabel(figure: Figure) -> Part:
        own = labels_in_force(block, numbers[id(figure)], figure)
        return with_labels(figure, own) if own else figure

    return Result(result.title, [relabel(p) if isinstance(p, Plot | PlotGrid) else p for p in result.parts])
