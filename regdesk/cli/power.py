"""Find the sample size or the power of a linear regression, with no data."""

import argparse

from regdesk.analyses.options import Choice
from regdesk.analyses.planning.power import ANALYSIS
from regdesk.cli.option_flags import check_given_apply, flag
from regdesk.cli.printing import add_output_arguments, print_results
from regdesk.data.table import Table
from regdesk.models.cache import Context
from regdesk.project.document import Document


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for option in ANALYSIS.options:
        usual = (
            ", ".join(word for word, _ in option.choices) if isinstance(option, Choice) else option.default
        )
        parser.add_argument(flag(option.key), action="append", help=f"{option.label} ({usual})")
    add_output_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    context = Context(Table.of([]))
    given = {
        option.key: option.parse(texts, context)
        for option in ANALYSIS.options
        if (texts := getattr(arguments, option.key))
    }
    values = ANALYSIS.initial_values(context, None) | given
    check_given_apply(ANALYSIS, values, given)
    print_results(Document(context.table).with_new_block(ANALYSIS.name, values), arguments)
