"""List each variable of a data file with its type, missing values, centre and spread."""

import argparse

from regdesk.cli.file_flags import add_file_arguments
from regdesk.cli.printing import add_output_arguments, print_results
from regdesk.cli.reading import read_document


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_arguments(parser)
    add_output_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    document = read_document(arguments)
    options = {"variables": document.table.names, "plots": False}
    print_results(document.with_new_block("describe", options), arguments)
