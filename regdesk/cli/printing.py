"""Results on standard output, and their notes on standard error."""

import argparse
import json
import sys

from regdesk.analyses.analysis import find_analysis
from regdesk.formula.slips import find_slip
from regdesk.formula.spec import TYPED
from regdesk.models.cache import Context
from regdesk.project.document import Document
from regdesk.project.results import context_for
from regdesk.report.json_view import result_json
from regdesk.report.r_text import result_text
from regdesk.results.audience import audience
from regdesk.results.readable import readable
from regdesk.results.result import Note, Reading, Result, Sentence


def add_output_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the tables as JSON, at full precision")
    parser.add_argument("--words", action="store_true", help="also put the results into words")


def compute_shown(
    document: Document, fits: Context | None = None, in_words: bool = True
) -> dict[str, Result]:
    """By analysis. One that cannot be computed is bad input."""
    context = context_for(document, fits)
    with audience(readers=in_words):
        return {b.analysis: find_analysis(b.analysis).run(context, b.options) for b in document.blocks}


def print_results(document: Document, arguments: argparse.Namespace) -> None:
    print_computed(document, compute_shown(document, in_words=arguments.words), arguments)


def print_computed(document: Document, results: dict[str, Result], arguments: argparse.Namespace) -> None:
    if arguments.json:
        # In ASCII, with escapes: PowerShell decodes what it captures in the console's code page.
        print(json.dumps({name: result_json(result) for name, result in results.items()}))
    else:
        words = (Reading, Sentence) if arguments.words else ()
        print(
            "\n".join(
                result_text(readable(result) if words else result, words) for result in results.values()
            ),
            end="",
        )
    slips = (find_slip(spec.formula, document.table) for spec in document.models if spec.curve != TYPED)
    notes = [
        *(slip.text for slip in slips if slip),
        *(part.for_console() for each in results.values() for part in each.parts if isinstance(part, Note)),
    ]
    for note in dict.fromkeys(notes):
        print(f"Note: {note}", file=sys.stderr)
