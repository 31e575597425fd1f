"""The choices of the export form, which a project remembers."""

from typing import Literal

from regdesk.report.pages import PaperSize
from regdesk.support.records import dataclass

WHOLE = ""
"""Among a block's ticks, the key of the block itself."""


@dataclass(frozen=True)
class ReportSettings:
    title: str = ""
    authors: str = ""
    paper: PaperSize = PaperSize.A4
    style: Literal["apa", "r"] | None = None
    """None until the user has exported."""
    words: bool = True
    everything: bool = False
    """Every block as the output has it, and not only what a reader needs."""
    methods: bool | None = None
    """By default, only beside APA tables."""
