"""Computing a document's blocks, and knowing when a computed one is still current."""

import json
from dataclasses import asdict, replace

from regdesk.analyses.analysis import catalogue, find_analysis
from regdesk.analyses.options import ModelChoices
from regdesk.data.reads import Reads
from regdesk.formula.spec import ModelSpec
from regdesk.models.cache import Context
from regdesk.project.document import Block, Document
from regdesk.project.figure_styles import styles_of
from regdesk.project.panels import TITLE, combined, sources_of
from regdesk.project.presentation import with_presentation
from regdesk.results.digits import Digits
from regdesk.results.figure_style import STANDARD, FigureLook
from regdesk.results.plots import Plot, PlotGrid
from regdesk.results.readable import readable
from regdesk.results.result import Note, Refusal, Result
from regdesk.results.styling import styled
from regdesk.support.errors import UserError, explain_fault
from regdesk.support.progress import Cancelled
from regdesk.support.records import dataclass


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
    if block.panels:
        sources = [request_of(document, each) for each in sources_of(document, block.panels).values()]
        asked = json.dumps([asdict(block.panels), [(each.analysis, each.options) for each in sources]])
        used = {spec.id for each in sources for spec in each.models}
        return Request(block.analysis, asked, tuple(spec for spec in document.models if spec.id in used))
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
            result = _result_of(document, block, context)
        return Computed(request, reads, result)
    except Cancelled:
        raise
    except Exception as error:
        failure = explain_fault(error)
    return Computed(request, reads, failure_of(block, failure), failure)


def _result_of(document: Document, block: Block, context: Context) -> Result:
    if block.panels:
        return combined(document, block.panels, lambda source: _result_of(document, source, context))
    models = request_of(document, block).models
    return find_analysis(block.analysis).run(context.with_only(models), block.options)


def failure_of(block: Block, error: UserError) -> Result:
    return Result(title_of(block), [Note(str(error)), *(error.offers if isinstance(error, Refusal) else ())])


def title_of(block: Block) -> str:
    if block.panels:
        return TITLE
    return catalogue()[block.analysis].title if block.analysis in catalogue() else block.analysis


def labelled(
    result: Result, block: Block, digits: Digits | None = None, look: FigureLook = STANDARD
) -> Result:
    """In a reader's terms, with the user's own titles and styles. `digits` and `look` are the document's."""
    styles = iter(styles_of(block, result.figures))
    result = with_presentation(readable(result), block.presentation, digits)
    parts = [
        styled(each, next(styles), look) if isinstance(each, Plot | PlotGrid) else each
        for each in result.parts
    ]
    return replace(result, parts=parts)
