"""The user's own paragraphs in the output."""

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.options import Text
from regdesk.data.table import Table
from regdesk.results.own_text import Remark
from regdesk.results.result import Result


def compute(table: Table, text: str) -> Result:
    return Result("Note", [Remark("\n".join(text.strip().splitlines()))])


ANALYSIS = Analysis(
    "note",
    "Note",
    "Your own words, kept with the results and put into every report.",
    "",
    9010,
    (Text("text", "Text", multiline=True),),
    compute,
)
