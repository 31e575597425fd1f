"""A heading in the output."""

from regdesk.analyses.core.analysis import Analysis
from regdesk.analyses.core.options import Text
from regdesk.analyses.core.own_text import Heading
from regdesk.analyses.core.result import Result
from regdesk.data.table import Table


def compute(table: Table, text: str) -> Result:
    return Result("Heading", [Heading(" ".join(text.split()))])


ANALYSIS = Analysis(
    "heading", "Heading", "A title for a section of your report.", "", 9000, (Text("text", "Text"),), compute
)
