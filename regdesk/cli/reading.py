"""The document that a command works on."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from regdesk.cli.file_flags import import_options
from regdesk.cli.names import column_name
from regdesk.data.letter_case import settle_case
from regdesk.data.readers import read_table
from regdesk.project.derived import refreshed
from regdesk.project.document import Document, Source


def read_document(arguments: argparse.Namespace) -> Document:
    is_project = arguments.file.suffix.lower() == ".regdesk"
    document = _saved_document(arguments.file) if is_project else _imported_document(arguments)
    table = document.table
    for column in table.columns if arguments.letter_case else ():
        if column.is_text:
            table = settle_case(table, column.name, merge=arguments.letter_case == "merge")
    if arguments.frequencies:
        name = column_name(arguments.frequencies, table)
        table = table.counted_by(None if name == "none" and name not in table else name)
    elif table.frequency_column and getattr(arguments, "weights", None) == table.frequency_column.name:
        table = table.counted_by(None)
    return refreshed(replace(document, table=table), document)


def _saved_document(path: Path) -> Document:
    """Its data, computed columns and filters, without its models and results."""
    from regdesk.project.file import open_project

    return replace(open_project(path).document, models=(), blocks=())


def _imported_document(arguments: argparse.Namespace) -> Document:
    begun = getattr(arguments, "begun", None)
    imported = begun.result() if begun else read_table(arguments.file, import_options(arguments))
    for notice in imported.for_console():
        print(f"Note: {notice}", file=sys.stderr)
    if imported.several_tables:
        print("Note: --sheet chooses another table.", file=sys.stderr)
    return Document.of(imported, Source(str(arguments.file.absolute()), imported.options, imported.stamp))
