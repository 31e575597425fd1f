"""What every format of a report has in common: the paper, the type and the front matter."""

import re
from enum import StrEnum

from regdesk.results.heads import Runs
from regdesk.support.records import dataclass

TYPEFACES = ("Times New Roman", "Liberation Serif", "Times")
TITLE_POINTS, HEADING_POINTS, BODY_POINTS, SMALL_POINTS = 17, {1: 13, 2: 11}, 11, 10
MARGIN_INCHES = 1
_WITHIN_A_STATISTIC = re.compile(r" (?=[=<>] )|(?<=[=<>]) |(?<=\d,) (?=[\d.]+\))")


class PaperSize(StrEnum):
    A4 = "A4"
    LETTER = "Letter"

    @property
    def inches(self) -> tuple[float, float]:
        return (210 / 25.4, 297 / 25.4) if self is PaperSize.A4 else (8.5, 11)


def unbroken(runs: Runs) -> Runs:
    """So that no line ends within “F(2, 215) = 0.37”."""
    return tuple((_WITHIN_A_STATISTIC.sub("\u00a0", text), italic) for text, italic in runs)


@dataclass(frozen=True)
class Cover:
    """For the file's own properties and its pages."""

    title: str
    authors: str = ""
    paper: PaperSize = PaperSize.A4
