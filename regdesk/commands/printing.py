"""Results on standard output, and their notes on standard error."""

import argparse
import json
import sys

from regdesk.analyses.core.analysis import find_analysis
from regdesk.analyses.core.context import Context
from regdesk.analyses.core.result import Reading, Sentence
from regdesk.project.document import Document
from regdesk.project.results import context_for
from regdesk.report.json_view import result_json
from regdesk.report.r_text import result_text


def add_output_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the tables as JSON, at full precision")
    parser.add_argument("--words", action="store_true", help="also put the results into words")


def print_results(document: Document, arguments: argparse.Namespace, fits: Context | None = None) -> None:
    context = context_for(document, fits)
    results = {b.analysis: find_analysis(b.analysis).run(context, b.options) for b in document.blocks}
    if arguments.json:
        print(json.dumps({name: result_json(result) for name, result in results.items()}, ensure_ascii=False))
    else:
        words = (Reading, Sentence) if arguments.words else ()
        print("\n".join(result_text(result, words) for result in results.values()), end="")
    for note in dict.fromkeys(note for result in results.values() for note in result.notes):
        print(f"Note: {note}", file=sys.stderr)
