"""The data file and its import options, for every command that reads one."""

import argparse
import sys
from pathlib import Path

from regdesk.data.readers import read_table
from regdesk.data.readers.options import ImportOptions
from regdesk.project.document import Document, Source


def add_file_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="the data file")
    parser.add_argument("--separator", help="the character between fields")


def read_document(arguments: argparse.Namespace) -> Document:
    imported = read_table(arguments.file, ImportOptions(separator=arguments.separator))
    for notice in imported.notices:
        print(f"Note: {notice}", file=sys.stderr)
    return Document(imported.table, Source(str(arguments.file.resolve()), imported.options))
