"""The user's own paragraphs in the output."""

from regdesk.analyses.core.analysis import Analysis
from regdesk.analyses.core.options import Text
from regdesk.analyses.core.own_text import Remark
from regdesk.analyses.core.result import Result
from regdesk.data.table import Table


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
