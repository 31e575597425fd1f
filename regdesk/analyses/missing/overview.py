"""A picture of what is missing."""

from collections.abc import Sequence

from regdesk.analyses.analysis import Analysis, Place
from regdesk.analyses.missing.patterns import Gaps
from regdesk.analyses.options import ANY_KIND, VariableChoices
from regdesk.data.column import Column
from regdesk.data.table import Table
from regdesk.results.result import Reading, Result
from regdesk.support.errors import UserError


def compute(table: Table, variables: Sequence[Column]) -> Result:
    if not variables:
        raise UserError("Choose at least one variable.")
    gaps = Gaps(table, variables)
    return Result("Missing values", [*gaps.parts(), Reading(gaps.words())])


ANALYSIS = Analysis(
    "missing",
    "Missing values",
    "How many values each variable lacks, and which are missing together.",
    "Analyse/Explore the data",
    108,
    (VariableChoices("variables", "Variables", kinds=ANY_KIND, ticked=30),),
    compute,
    place=Place.APPENDIX,
)
