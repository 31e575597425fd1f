"""Writing a document's report to a file, for the window and the command line alike."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from regdesk.models.cache import Context
from regdesk.project.document import Document
from regdesk.project.file import protect_source
from regdesk.project.results import Computed, compute_block, labelled, request_of
from regdesk.report.html_view import Draw, html_page
from regdesk.report.items import Item, Style, report_items
from regdesk.report.plain_text import items_text
from regdesk.results.result import Result
from regdesk.support.atomic import write_bytes
from regdesk.support.errors import UserError
from regdesk.support.progress import portion

REPORT_FORMATS = {
    "docx": "Word document",
    "pdf": "PDF document",
    "html": "Web page",
    "txt": "Plain text",
    "R": "R script with its data",
}


@dataclass(frozen=True)
class Artist:
    """The parts of an export that need Qt."""

    draw: Draw
    pdf: Callable[[str, Iterable[Item]], bytes]


def current_results(document: Document, context: Context, known: Iterable[Computed] = ()) -> list[Result]:
    """A `known` result is used only if it is still current, and did not fail."""
    current = {each.request: each for each in known if not each.error and each.reads.hold_for(document.table)}
    results = []
    for place, block in enumerate(document.blocks):
        with portion(place / len(document.blocks), (place + 1) / len(document.blocks)):
            computed = current.get(request_of(document, block)) or compute_block(document, block, context)
        results.append(labelled(computed.result, block, document.digits, document.figure_look))
    return results


def export_report(
    document: Document, results: Sequence[Result], context: Context, path: Path, style: Style, artist: Artist
) -> None:
    """In the format of the path's suffix, which is one of REPORT_FORMATS in any letter case."""
    protect_source(document, path)
    suffix, title = path.suffix[1:].lower(), path.stem
    if suffix == "r":
        from regdesk.project.r_script import write_r_script

        write_r_script(document, results, context, path)
        return
    if not results:
        raise UserError("There are no results to put in a report yet. Fit a model or run an analysis first.")
    items = report_items(results, style)
    if suffix == "docx":
        from regdesk.report.word import word_document

        content = word_document(title, items, artist.draw)
    elif suffix == "pdf":
        content = artist.pdf(title, items)
    else:
        text = html_page(title, results, style, artist.draw) if suffix == "html" else items_text(items)
        content = text.encode(errors="replace")
    write_bytes(path, content)
