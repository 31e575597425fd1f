"""A fit and its summary, from numbers in memory to all that the user reads."""

from regdesk.data.column import Column
from regdesk.data.table import Table
from regdesk.formula.spec import LINEAR, ModelSpec
from regdesk.report.r_text import result_text
from regdesk.results.audience import audience
from regdesk.results.readable import readable
from regdesk.results.result import Note
from tests.benchmarks.inputs import formula_of
from tests.benchmarks.timing import report, timed
from tests.helpers.models import analyse


def shown(analysis, columns, kind=LINEAR, in_words=False):
    """Its tables, once it has been written as the command line writes it, with every note."""
    # A new table each time, so that nothing learnt about its columns is reused.
    table = Table.of([Column.numeric(name, values) for name, values in columns.items()], "d")
    with audience(readers=in_words):
        result = analyse(analysis, table, ModelSpec(formula_of(columns), kind=kind))
    result_text(readable(result)) if in_words else result_text(result, words=(Note,))
    return result.tables


def report_summary(work, columns, kind, answer_in, peers, target, repeats=5, **agreement):
    """The target is for R's text and the notes. The window also gives words, which no peer does."""
    printed, worded = (
        timed(lambda words=words: answer_in(shown("summary", columns, kind, words)), repeats)
        for words in (False, True)
    )
    report(work, printed, peers, target, **agreement)
    report("The same in words, with the table for a paper", worded, peers, None, **agreement)
    return printed
