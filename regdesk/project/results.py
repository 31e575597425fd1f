"""Computing a document's blocks, and knowing when a computed one is still current."""

import json
from dataclasses import dataclass, replace

from regdesk.analyses.analysis import catalogue, find_analysis
from regdesk.analyses.options import ModelChoices
from regdesk.data.reads import Reads
from regdesk.formula.spec import ModelSpec
from regdesk.models.cache import Context
from regdesk.project.document import Block, Document
from regdesk.project.figure_labels import labels_in_force
from regdesk.project.presentation import with_presentation
from regdesk.report.items import with_labels
from regdesk.results.digits import Digits
from regdesk.results.plots import Figure, Plot, PlotGrid
from regdesk.results.readable import readable
from regdesk.results.result import Note, Part, Refusal, Result
from regdesk.support.errors import UserError, explain_fault
from regdesk.support.progress import Cancelled


@dataclass(frozen=True)
class Request:
    """All that a block's result depends on, but for the table."""

    analysis: str
    options: str
    models: tuple[ModelSpec, ...]


@dataclass(frozen=True, eq=False)
class Computed:
    """A block's result, or the reason why it has none."""

    request: Request
    reads: Reads
    result: Result
    error: UserError | None = None


def context_for(document: Document, previous: Context | None = None) -> Context:
    """Keeps the previous context's fits where they still hold."""
    return Context(document.table, document.models, previous)


def request_of(document: Document, block: Block) -> Request:
    options = catalogue()[block.analysis].options if block.analysis in catalogue() else ()
    takes_all = any(isinstance(each, ModelChoices) and each.key not in block.options for each in options)
    # The model that was selected gives options their defaults, also where the analysis takes no model.
    named = {*block.model_ids, block.options.get("model")}
    models = tuple(spec for spec in document.models if takes_all or spec.id in named)
    return Request(block.analysis, json.dumps(block.options, sort_keys=True), models)


def compute_block(document: Document, block: Block, context: Context, reads: Reads | None = None) -> Computed:
    """The analysis sees only the models of its request. Another thread can watch `reads` grow."""
    request, reads = request_of(document, block), Reads() if reads is None else reads
    try:
        with context.table.read_into(reads):
            result = find_analysis(block.analysis).run(context.with_only(request.models), block.options)
        return Computed(request, reads, result)
    except Cancelled:
        raise
    except Exception as error:
        failure = explain_fault(error)
    return Computed(request, reads, failure_of(block, failure), failure)


def failure_of(block: Block, error: UserError) -> Result:
    return Result(title_of(block), [Note(str(error)), *(error.offers if isinstance(error, Refusal) else ())])


def title_of(block: Block) -> str:
    return catalogue()[block.analysis].title if block.analysis in catalogue() else block.analysis


def labelled(result: Result, block: Block, digits: Digits | None = None) -> Result:
    """In a reader's terms, with the user's own titles, labels and digits. `digits` are the document's."""
    as_made, result = result.figures, with_presentation(readable(result), block.presentation, digits)
    numbers = {id(figure): number for number, figure in enumerate(result.figures)}

    def relabel(figure: Figure) -> Part:
        own = labels_in_force(block, numbers[id(figure)], as_made[numbers[id(figure)]])
        return with_labels(figure, own) if own else figure

    return replace(result, parts=[relabel(p) if isinstance(p, Plot | PlotGrid) else p for p in result.parts])
