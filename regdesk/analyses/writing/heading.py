"""A heading in the output."""

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.options import Text
from regdesk.data.table import Table
from regdesk.results.own_text import Heading
from regdesk.results.result import Result


def compute(table: Table, text: str) -> Result:
    return Result("Heading", [Heading(" ".join(text.split()))])


ANALYSIS = Analysis(
    "heading", "Heading", "A title for a section of your report.", "", 9000, (Text("text", "Text"),), compute
)
