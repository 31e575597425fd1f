"""Writing a document's report to a file, for the window and the command line alike."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from regdesk.models.cache import Context
from regdesk.project.document import Document
from regdesk.project.file import protect_source
from regdesk.project.methods import methods_of
from regdesk.project.model_names import ModelNames
from regdesk.project.outline import has_methods, outline_of, with_scope
from regdesk.project.results import Computed, compute_block, labelled, request_of
from regdesk.report.for_readers import ReaderComposer
from regdesk.report.html_view import Draw, html_document
from regdesk.report.items import Composer, Item, Style, Title, Voice, Words
from regdesk.report.pages import Cover
from regdesk.report.plain_text import items_text
from regdesk.results.own_text import Heading, own_text
from regdesk.results.result import Result
from regdesk.support.atomic import write_bytes
from regdesk.support.errors import ChoiceNeeded, UserError
from regdesk.support.progress import portion
from regdesk.support.records import dataclass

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
    pdf: Callable[[Cover, Iterable[Item]], bytes]


def current_results(document: Document, context: Context, known: Iterable[Computed] = ()) -> list[Result]:
    """A `known` result is used only if it is still current, and did not fail."""
    current = {each.request: each for each in known if not each.error and each.reads.hold_for(document.table)}
    results = []
    for place, block in enumerate(document.blocks):
        with portion(place / len(document.blocks), (place + 1) / len(document.blocks)):
            computed = current.get(request_of(document, block)) or compute_block(document, block, context)
        results.append(labelled(computed.result, block, document.digits, document.figure_look))
    return results


def cover_of(document: Document, fallback_title: str) -> Cover:
    settings = document.report
    return Cover(settings.title or fallback_title, settings.authors, settings.paper)


def compose_report(
    document: Document, results: Sequence[Result], context: Context, style: Style
) -> Iterator[Item]:
    """As the document's settings have it. R's text is a record of the work, so it starts from everything."""
    if not (style.publication or document.report.everything):
        document = with_scope(document, everything=True)
    settings = document.report
    entries = [entry for entry in outline_of(document, results, context, style) if entry.is_ticked]
    if not entries:
        raise ChoiceNeeded(
            "Nothing is ticked for the report. Tick a result, or choose Everything.", "--everything"
        )
    if settings.title:
        yield Title(settings.title, 0)
    if settings.authors:
        yield Words(((settings.authors, False),), Voice.AUTHORS)
    main = [entry.result for entry in entries if not entry.in_appendix]
    composer = (Composer if settings.everything else ReaderComposer)(style)
    ids = [] if settings.everything else [each for entry in entries for each in entry.block.model_ids]
    names = ModelNames.of(document, ids)
    composer.reworded = names.item
    if has_methods(settings, style):
        methods = methods_of(document, [(entry.block, entry.result) for entry in entries], context)
        composer.said.update(methods.facts)
        yield Title("Method", 1)
        yield from (Words(((names.prose(text), False),), Voice.REMARK) for text in methods.paragraphs)
        if main and not isinstance(own_text(main[0]), Heading):
            yield Title("Results", 1)
    yield from composer.sections(main)
    if checks := [entry.result for entry in entries if entry.in_appendix]:
        yield Title("Appendix: checks", 1, starts_page=bool(main))
        yield from composer.sections(checks, series="A")


def export_report(
    document: Document, results: Sequence[Result], context: Context, path: Path, style: Style, artist: Artist
) -> None:
    """In the format of the path's suffix, which is one of REPORT_FORMATS in any letter case."""
    protect_source(document, path)
    suffix = path.suffix[1:].lower()
    if suffix == "r":
        from regdesk.project.r_script import write_r_script

        write_r_script(document, results, context, path)
        return
    if not results:
        raise UserError("There are no results to put in a report yet. Fit a model or run an analysis first.")
    cover, items = cover_of(document, path.stem), compose_report(document, results, context, style)
    if suffix == "docx":
        from regdesk.report.word import word_document

        content = word_document(cover, items, artist.draw)
    elif suffix == "pdf":
        content = artist.pdf(cover, items)
    else:
        text = html_document(cover, items, artist.draw) if suffix == "html" else items_text(items)
        content = text.encode(errors="replace")
    write_bytes(path, content)
