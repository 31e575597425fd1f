"""Results as HTML that needs no other file. Styles are inline, so that it also pastes into Word and Excel."""

import base64
import math
from collections.abc import Callable, Iterable
from html import escape
from itertools import groupby

from regdesk.report.cells import numbers_of
from regdesk.report.items import Console, Item, Picture, Style, Title, Voice, Words, report_items
from regdesk.report.pages import (
    BODY_POINTS,
    HEADING_POINTS,
    MARGIN_INCHES,
    SMALL_POINTS,
    TITLE_POINTS,
    TYPEFACES,
    Cover,
)
from regdesk.report.publication import Label, PublicationColumn, PublicationTable, as_note
from regdesk.results.heads import Runs
from regdesk.results.plots import Figure
from regdesk.results.result import Result, Role
from regdesk.support.records import dataclass


@dataclass(frozen=True)
class Drawing:
    png: bytes
    width: float
    height: float
    """In units of 1/96 inch."""
    svg: bytes = b""


Draw = Callable[[Figure], Drawing]
"""Only the window's package can draw, so views are handed this."""

CALL_COLOUR = "#1766b5"
SHADES = {Voice.NOTE: "#fff6df", Voice.READING: "#edf4fc"}
_RULE = "1px solid #000"
_PRE = "font-family:Consolas,Menlo,'DejaVu Sans Mono','Courier New',monospace;font-size:9pt"
_STYLES = f"""
body {{ background: #fff; color: #000; font: {BODY_POINTS}pt/1.4 {", ".join(TYPEFACES)}, serif; }}
body {{ max-width: 45em; margin: 2em auto; padding: 0 1em; }}
h1 {{ font-size: {HEADING_POINTS[1]}pt; margin-top: 1.4em; }}
h2 {{ font-size: {HEADING_POINTS[2]}pt; margin-top: 1.4em; }}
.title {{ font-size: {TITLE_POINTS}pt; }}
.title, .authors {{ text-align: center; }}
.new-page {{ break-before: page; }}
table, .note {{ font-size: {SMALL_POINTS}pt; }}
pre, .wide {{ overflow-x: auto; }}
img {{ max-width: 100%; height: auto; }}
"""


def html_page(
    title: str, results: Iterable[Result], style: Style | None = None, draw: Draw | None = None
) -> str:
    """R's text unless `style` says otherwise. Without `draw`, figures are named and not shown."""
    return html_document(Cover(title), report_items(list(results), style or Style()), draw)


def html_document(cover: Cover, items: Iterable[Item], draw: Draw | None) -> str:
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="only light">
<meta name="author" content="{escape(cover.authors)}">
<title>{escape(cover.title)}</title>
<style>{_STYLES}@page {{ size: {cover.paper}; margin: {MARGIN_INCHES}in; }}
</style>
</head>
<body>
{items_html(items, draw)}
</body>
</html>
"""


def items_html(items: Iterable[Item], draw: Draw | None = None) -> str:
    pieces = []
    for is_console, run in groupby(items, lambda item: isinstance(item, Console)):
        markup = [_item(item, draw) for item in run]
        # A browser drops the line break that follows <pre>, so this one saves a first line that is blank.
        pieces += [f'<pre style="{_PRE}">\n' + "\n".join(markup) + "</pre>"] if is_console else markup
    return "\n".join(pieces)


def runs_html(runs: Runs) -> str:
    markup = "".join(f"<i>{escape(text)}</i>" if italic else escape(text) for text, italic in runs)
    return markup.replace("\n", "<br>")


def _item(item: Item, draw: Draw | None) -> str:
    match item:
        case Title(text, 0):
            return f'<h1 class="title">{escape(text)}</h1>'
        case Title(text, level, starts_page):
            kind = ' class="new-page"' * starts_page
            return f"<h{level}{kind}>{escape(text)}</h{level}>"
        case Words(runs, Voice.AUTHORS):
            return f'<p class="authors">{runs_html(runs)}</p>'
        case Console():
            text = escape("\n".join(item.marked_lines), quote=False)
            return f'<span style="color:{CALL_COLOUR}">{text}</span>' if item.is_call else text
        case Words(runs, voice):
            shade = f' style="background:{SHADES[voice]};padding:6px"' if voice in SHADES else ""
            return f"<p{shade}>{runs_html(runs)}</p>"
        case PublicationTable():
            return f'{_caption(item.label, item.title)}<div class="wide">{table_html(item)}</div>'
        case Picture(figure, label, note):
            if draw is None:
                return f"<p>[Figure: {escape(figure.title)}]</p>"
            drawing = draw(item.drawn)
            return (_caption(label, figure.title) if label else "") + (
                f'<p><img alt="{escape(figure.title)}" width="{drawing.width:.0f}" '
                f'height="{drawing.height:.0f}" '
                f'src="data:image/png;base64,{base64.b64encode(drawing.png).decode()}"></p>{_note(as_note(note))}'
            )


def _note(runs: Runs) -> str:
    return f'<p class="note">{runs_html(runs)}</p>' if runs else ""


def _caption(label: Label | None, title: str) -> str:
    """A paragraph, since Word ignores <caption>."""
    number = f"<b>{label}</b><br>" if label else ""
    return f'<p style="margin-bottom:4px">{number}<i>{escape(title)}</i></p>'


def _cell_style(column: PublicationColumn) -> str:
    return f"padding:2px 8px;text-align:{'left' if column.is_text else 'right'}"


def table_html(table: PublicationTable) -> str:
    head = "".join(
        f'<th style="{_cell_style(column)};font-weight:normal;border-top:{_RULE};border-bottom:{_RULE};'
        f'mso-number-format:\'\\@\'" sdnum="1033;0;@">{runs_html(column.heading)}</th>'
        for column in table.columns
    )
    rows = "".join(f"<tr>{''.join(row)}</tr>\n" for row in zip(*map(_cells, table.columns), strict=True))
    # LibreOffice Writer ignores the cells' own padding, and would run the columns together.
    return (
        f'<table cellpadding="5" style="border-collapse:collapse">\n<thead><tr>{head}</tr></thead>\n'
        f"<tbody>\n{rows}</tbody></table>"
    ) + _note(table.footnote)


def _cells(column: PublicationColumn) -> list[str]:
    """Excel reads `mso-number-format` and `x:num`, LibreOffice `sdnum` and `sdval`.

    So text such as =1+1 stays text, and a number keeps every digit whatever the system's decimal mark.
    """
    if column.is_text or len(column.field.upper) or any(column.field.marks):
        unbroken = "" if column.is_text else ";white-space:nowrap"
        hints = [unbroken + ';mso-number-format:\'\\@\'" sdnum="1033;0;@"'] * len(column.cells)
    else:
        hints = list(map(_number_hint, numbers_of(column.field), column.raw_cells))
        if column.field.role is Role.P_VALUE:
            hints = [
                '"' if cell[:1] in "<>" else hint for cell, hint in zip(column.cells, hints, strict=True)
            ]
    style, last = _cell_style(column), len(column.cells) - 1
    return [
        f'<td style="{style}{f";border-bottom:{_RULE}" if row == last else ""}{hint}>{escape(cell)}</td>'
        for row, (cell, hint) in enumerate(zip(column.cells, hints, strict=True))
    ]


def _number_hint(value: float, cell: str) -> str:
    if not math.isfinite(value):
        return '"'
    whole, point, decimals = cell.lstrip("-").partition(".")
    shape = "0.00E+00" if "e" in cell else ("0" if whole else "#") + point + "0" * len(decimals)
    return (
        f";white-space:nowrap;mso-number-format:'{shape}'\" "
        f'x:num="{value!r}" sdval="{value!r}" sdnum="1033;1033;{shape}"'
    )
