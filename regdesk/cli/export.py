"""Write a project's report, its R script or its data. The name of OUT chooses which."""

import argparse
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from regdesk.cli.replacing import add_replace_argument, check_free
from regdesk.data.writers import FORMATS, write_table
from regdesk.project.exports import REPORT_FORMATS, Artist, current_results, export_report
from regdesk.project.file import open_project, protect_source
from regdesk.project.outline import with_scope
from regdesk.project.results import compute_block, context_for
from regdesk.report.html_view import Drawing
from regdesk.report.items import Item, Style
from regdesk.report.pages import Cover
from regdesk.results.plots import Figure
from regdesk.support.errors import UserError

_SUFFIXES = " ".join(f".{suffix}" for suffix in (*REPORT_FORMATS, *FORMATS))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("project", type=Path, metavar="PROJECT", help="a .regdesk file")
    add("out", type=Path, metavar="OUT", help=f"ending in one of {_SUFFIXES}")
    add(
        "--style",
        choices=("apa", "r"),
        help="APA tables or R's text (as last exported; else apa, but r for .txt)",
    )
    add("--everything", action="store_true", help="every result as the output has it, not only a reader's")
    add("--no-words", action="store_true", help="leave out the readings in words")
    add_replace_argument(parser, "OUT")


def run(arguments: argparse.Namespace) -> None:
    out: Path = arguments.out
    if out.suffix.lower() not in _SUFFIXES.lower().split():
        raise UserError(f"“{out.name}” must end in one of {_SUFFIXES}, which chooses what is written.")
    document, suffix = open_project(arguments.project).document, out.suffix[1:].lower()
    protect_source(document, out)
    check_free(out, arguments)
    if suffix in FORMATS:
        notices = write_table(document.table, out)
    else:
        context = context_for(document)
        computed = [compute_block(document, block, context) for block in document.blocks]
        results = current_results(document, context, computed)
        look = arguments.style or document.report.style or ("r" if suffix == "txt" else "apa")
        style = Style(look == "apa", words=document.report.words and not arguments.no_words)
        if arguments.everything:
            document = with_scope(document, everything=True)
        export_report(document, results, context, out, style, Artist(_draw, _pdf))
        notices = [f"{each.result.title} has no result. {each.error}" for each in computed if each.error]
    for notice in notices:
        print(f"Note: {notice}", file=sys.stderr)


@cache
def _start_qt() -> None:
    from regdesk.ui.system_libraries import check_system

    check_system(on_screen=False)
    from regdesk.ui.features.output.drawing import start_without_display

    start_without_display()


def _draw(figure: Figure) -> Drawing:
    _start_qt()
    from regdesk.ui.features.output.drawing import report_drawing

    return report_drawing(figure)


def _pdf(cover: Cover, items: Iterable[Item]) -> bytes:
    _start_qt()
    from regdesk.ui.features.output.paper import pdf_report

    return pdf_report(cover, items)
