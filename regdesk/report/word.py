"""Results as a Word document, with real tables and headings."""

import io
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import partial
from html import escape

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Inches, Mm, Pt, RGBColor
from docx.text.paragraph import Paragraph

from regdesk.report.html_view import CALL_COLOUR, SHADES, Draw
from regdesk.report.items import Console, Item, Picture, Title, Voice, Words
from regdesk.report.publication import PublicationColumn, PublicationTable, plain
from regdesk.report.r_grid import widest
from regdesk.results.heads import Runs
from regdesk.results.result import INDENT
from regdesk.support.progress import checkpoint

_TEXT_WIDTH, _TALLEST_FIGURE = 6.27, 8.6
"""In inches, on A4 with margins of one."""
_LETTER_TWIPS, _DIGIT_TWIPS, _CELL_TWIPS = 9.5, 11.5, 220
"""For each point of size, with room for a wider font where Calibri is missing; and a cell's margins."""
_TABLE_POINTS = (10, 9, 8)
_MOST_KEPT_TOGETHER = 30
_NOT_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
# Otherwise a line may end between a number and its sign.
_MINUS = re.compile(r"(?<=[ (\[])-(?=\.?\d)")
_UNBROKEN_MINUS = '</w:t><w:noBreakHyphen/><w:t xml:space="preserve">'
_RULE = 'w:val="single" w:sz="6" w:space="0" w:color="000000"'
_VOICE_STYLES = {Voice.NOTE: "ResultNote", Voice.READING: "Reading", Voice.REMARK: "Normal"}


def word_document(title: str, items: Iterable[Item], draw: Draw) -> bytes:
    document = _blank(title)
    for item in items:
        match item:
            case Title(text, level):
                _append(document, _paragraph(f"Heading{level}", ((text, False),)))
            case Console():
                lines = item.marked_lines
                for place, line in enumerate(lines, start=1):
                    keep = item.is_call or place < len(lines) <= _MOST_KEPT_TOGETHER or line.endswith(":")
                    _append(
                        document, _paragraph("RCall" if item.is_call else "RText", ((line, False),), keep)
                    )
            case Words(runs, voice):
                _append(document, _MINUS.sub(_UNBROKEN_MINUS, _paragraph(_VOICE_STYLES[voice], runs)))
            case PublicationTable():
                for panel in item.panels():
                    _add_table(document, panel)
            case Picture():
                _add_picture(document, item, draw)
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def _blank(title: str) -> Document:
    document = docx.Document()
    facts = document.core_properties
    facts.title, facts.author, facts.comments = _NOT_IN_XML.sub(" ", title)[:255], "", ""
    facts.created = facts.modified = datetime.now(UTC)
    page = document.sections[0]
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Inches(1)
    header = page.header.paragraphs[0]
    header.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    header._p.append(_element('<w:fldSimple w:instr="PAGE"><w:r><w:t>1</w:t></w:r></w:fldSimple>'))
    document.styles["Normal"].font.name = "Calibri"
    for level in (1, 2):
        document.styles[f"Heading {level}"].font.color.rgb = RGBColor(0, 0, 0)
    for name, font, size, before, after, shade in (
        ("R Text", "Courier New", 9, 0, 0, ""),
        ("R Call", "Courier New", 9, 0, 0, ""),
        ("Table Text", "Calibri", 10, 1.5, 1.5, ""),
        ("Exhibit Title", "Calibri", 11, 12, 4, ""),
        ("Result Note", "Calibri", 10, 8, 6, SHADES[Voice.NOTE]),
        ("Reading", "Calibri", 11, 8, 6, SHADES[Voice.READING]),
    ):
        style = document.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        if shade:
            shading = f'<w:shd {nsdecls("w")} w:val="clear" w:color="auto" w:fill="{shade[1:]}"/>'
            style.element.get_or_add_pPr().append(parse_xml(shading))
        style.font.name, style.font.size, spacing = font, Pt(size), style.paragraph_format
        spacing.space_before, spacing.space_after, spacing.line_spacing = Pt(before), Pt(after), 1
    document.styles["R Call"].font.color.rgb = RGBColor.from_string(CALL_COLOUR[1:].upper())
    document.styles["Exhibit Title"].paragraph_format.keep_together = True
    document.styles["Normal"].paragraph_format.space_before = Pt(4)
    return document


def _element(markup: str) -> object:
    return parse_xml(markup.replace(">", f" {nsdecls('w')}>", 1))


def _append(document: Document, markup: str) -> None:
    """As markup, because python-docx searches the whole body or table for each paragraph or cell."""
    checkpoint()
    document.element.body[-1].addprevious(_element(markup))


def _paragraph(
    style: str, runs: Runs, keep: bool = False, right: bool = False, indented: bool = False, points: int = 0
) -> str:
    """`keep` holds it on one page with the next."""
    opening = '<w:t xml:space="preserve">'
    size = f'<w:sz w:val="{2 * points}"/>' * (0 < points < _TABLE_POINTS[0])
    pieces = [
        "<w:r>"
        + f"<w:rPr>{'<w:i/>' * italic}{size}</w:rPr>" * bool(italic or size)
        + opening
        + escape(_NOT_IN_XML.sub(" ", text), quote=False)
        .replace("\n", f"</w:t><w:br/>{opening}")
        .replace("\t", f"</w:t><w:tab/>{opening}")
        + "</w:t></w:r>"
        for text, italic in runs
    ]
    settings = f'<w:pStyle w:val="{style}"/>' + "<w:keepNext/>" * keep
    settings += '<w:ind w:left="170"/>' * indented + '<w:jc w:val="right"/>' * right
    return f"<w:p><w:pPr>{settings}</w:pPr>{''.join(pieces)}</w:p>"


def _add_caption(document: Document, label: str, title: str, keep: bool) -> Paragraph:
    """One paragraph, or LibreOffice may end a page between the label and the title."""
    runs = ((f"{label}\n", False), (title, True)) if label else ((title, True),)
    _append(document, _paragraph("ExhibitTitle", runs, keep))
    paragraph = Paragraph(document.element.body[-2], document)
    paragraph.runs[0].bold = bool(label)
    return paragraph


def _fitted(table: PublicationTable) -> tuple[int, list[int]]:
    """A size of type in points, and the columns' widths in twips. A number must never break."""

    def width(column: PublicationColumn, characters: int, points: int) -> float:
        return characters * points * (_LETTER_TWIPS if column.is_text else _DIGIT_TWIPS) + _CELL_TWIPS

    page, columns = _TEXT_WIDTH * 1440, table.columns
    for points in _TABLE_POINTS:
        needed = [width(column, column.unbroken, points) for column in columns]
        whole = [
            max(need, width(each, widest(each.cells), points))
            for need, each in zip(needed, columns, strict=True)
        ]
        # Labels wrap before the type shrinks, and the type shrinks before intervals wrap.
        numbers = [
            need if each.is_text else full for need, full, each in zip(needed, whole, columns, strict=True)
        ]
        if sum(numbers) <= page:
            break
    headed = [
        max(full, width(each, min(len(plain(each.heading)), 13), points))
        for full, each in zip(whole, columns, strict=True)
    ]
    widths = needed
    for wanted in (numbers, whole, headed):
        share = min(max((page - sum(widths)) / (sum(wanted) - sum(widths) or 1), 0), 1)
        widths = [have + share * max(want - have, 0) for have, want in zip(widths, wanted, strict=True)]
    return points, [round(each * min(1.4, page / sum(widths))) for each in widths]


def _add_table(document: Document, table: PublicationTable) -> None:
    _add_caption(document, table.label, table.title, keep=True)
    points, widths = _fitted(table)

    def row(texts: Iterable[Runs], is_head: bool, keep: bool) -> str:
        cells = map(partial(_cell, is_head=is_head, keep=keep, points=points), texts, table.columns, widths)
        return f"<w:tr><w:trPr><w:cantSplit/>{'<w:tblHeader/>' * is_head}</w:trPr>{''.join(cells)}</w:tr>"

    grid = "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
    _append(
        document,
        f'<w:tbl><w:tblPr><w:tblW w:w="{sum(widths)}" w:type="dxa"/>'
        f"<w:tblBorders><w:top {_RULE}/><w:bottom {_RULE}/></w:tblBorders>"
        '<w:tblCellMar><w:left w:w="70" w:type="dxa"/><w:right w:w="70" w:type="dxa"/></w:tblCellMar>'
        f"</w:tblPr><w:tblGrid>{grid}</w:tblGrid>"
        f"{row([column.heading for column in table.columns], True, True)}</w:tbl>",
    )
    element, rows = document.element.body[-2], table.rows
    for place, texts in enumerate(rows, start=1):
        checkpoint()
        keep = place < len(rows) + bool(table.note) <= _MOST_KEPT_TOGETHER
        element.append(_element(row([((text, False),) for text in texts], False, keep)))
    if table.footnote:
        _append(document, _paragraph("TableText", table.footnote))


def _cell(runs: Runs, column: PublicationColumn, width: int, is_head: bool, keep: bool, points: int) -> str:
    ruled = f'<w:tcBorders><w:bottom {_RULE}/></w:tcBorders><w:vAlign w:val="bottom"/>' * is_head
    indented = bool(runs) and runs[0][0].startswith(INDENT)
    runs = ((runs[0][0].removeprefix(INDENT), False),) if indented else runs
    text = _paragraph("TableText", runs, keep, not column.is_text, indented, points)
    return f'<w:tc><w:tcPr><w:tcW w:w="{width}" w:type="dxa"/>{ruled}</w:tcPr>{text}</w:tc>'


def _add_picture(document: Document, picture: Picture, draw: Draw) -> None:
    drawing = draw(picture.drawn)
    inches = min(drawing.width / 96, _TEXT_WIDTH, _TALLEST_FIGURE * drawing.width / drawing.height)
    # In one paragraph with its label, so that no page ends between them.
    title = f"{picture.figure.title}\n" if picture.label else ""
    paragraph = _add_caption(document, picture.label, title, keep=False)
    shape = paragraph.add_run().add_picture(io.BytesIO(drawing.png), width=Inches(inches))
    shape._inline.docPr.set("descr", _NOT_IN_XML.sub(" ", picture.figure.title))
