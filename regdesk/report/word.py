"""Results as a Word document, with real tables and headings."""

import io
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import partial
from html import escape

from docx.document import Document
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Inches
from docx.text.paragraph import Paragraph

from regdesk.report.html_view import Draw
from regdesk.report.items import Console, Item, Picture, Title, Voice, Words
from regdesk.report.pages import MARGIN_INCHES, SMALL_POINTS, Cover, unbroken
from regdesk.report.publication import Label, PublicationColumn, PublicationTable, as_note, plain
from regdesk.report.r_grid import widest
from regdesk.report.word_styles import RULE, blank_document
from regdesk.results.heads import Runs
from regdesk.results.result import INDENT
from regdesk.support.progress import checkpoint

_TWIPS_PER_INCH = 1440
_CAPTION_INCHES = 1.1
"""Kept free on a page beside the tallest figure."""
_LETTER_TWIPS, _DIGIT_TWIPS, _CELL_TWIPS = 9, 10, 190
"""For each point of size, with room to spare; and a cell's margins."""
_TABLE_POINTS = (SMALL_POINTS, 9, 8)
_MOST_KEPT_TOGETHER = 30
_NOT_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
# Otherwise a line may end between a number and its sign.
_MINUS = re.compile(r"(?<=[ (\[])-(?=\.?\d)")
_UNBROKEN_MINUS = '</w:t><w:noBreakHyphen/><w:t xml:space="preserve">'
_SVG_EXTENSION = "{96DAC541-7B7A-43D3-8B79-37D633B846F1}"
_SVG_NAMESPACE = "http://schemas.microsoft.com/office/drawing/2016/SVG/main"
_VOICE_STYLES = {
    Voice.NOTE: "ResultNote",
    Voice.READING: "Reading",
    Voice.REMARK: "BodyText",
    Voice.AUTHORS: "Author",
}


def word_document(cover: Cover, items: Iterable[Item], draw: Draw) -> bytes:
    document = blank_document(cover)
    width, height = (side - 2 * MARGIN_INCHES for side in cover.paper.inches)
    for item in items:
        match item:
            case Title(text, level, starts_page):
                style = "AppendixHeading" if starts_page else f"Heading{level}" if level else "Title"
                _append(document, _paragraph(style, ((text, False),)))
            case Console():
                lines = item.marked_lines
                for place, line in enumerate(lines, start=1):
                    keep = item.is_call or place < len(lines) <= _MOST_KEPT_TOGETHER or line.endswith(":")
                    _append(
                        document, _paragraph("RCall" if item.is_call else "RText", ((line, False),), keep)
                    )
            case Words(runs, voice):
                _append(
                    document, _MINUS.sub(_UNBROKEN_MINUS, _paragraph(_VOICE_STYLES[voice], unbroken(runs)))
                )
            case PublicationTable():
                for panel in item.panels():
                    _add_table(document, panel, width)
            case Picture():
                _add_picture(document, item, draw, width, height - _CAPTION_INCHES)
    facts = document.core_properties
    facts.title, facts.author = (_NOT_IN_XML.sub(" ", each)[:255] for each in (cover.title, cover.authors))
    facts.comments = facts.last_modified_by = ""
    facts.created = facts.modified = datetime.now(UTC)
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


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


def _add_caption(document: Document, label: Label | None, title: str) -> None:
    """One paragraph, or LibreOffice may end a page between the label and the title.

    The number is a field, so that Word can list the captions, refer to them and number them again.
    """
    caption = _paragraph("Caption", ((f"\n{title}" if label else title, True),))
    if label:
        bold = '<w:r><w:rPr><w:b/></w:rPr><w:t xml:space="preserve">{}</w:t></w:r>'.format
        sequence = f"{label.noun}_{label.series}" if label.series else label.noun
        mark = '<w:r><w:rPr><w:b/></w:rPr><w:fldChar w:fldCharType="{}"/></w:r>'.format
        code = (
            bold(f" SEQ {sequence} \\* ARABIC ")
            .replace("w:t ", "w:instrText ")
            .replace("w:t>", "w:instrText>")
        )
        field = mark("begin") + code + mark("separate") + bold(label.number) + mark("end")
        caption = caption.replace("</w:pPr>", f"</w:pPr>{bold(f'{label.noun} {label.series}')}{field}", 1)
    _append(document, caption)


def _fitted(table: PublicationTable, inches: float) -> tuple[int, list[int]]:
    """A size of type in points, and the columns' widths in twips. A number must never break."""

    def width(column: PublicationColumn, characters: int, points: int) -> float:
        return characters * points * (_LETTER_TWIPS if column.is_text else _DIGIT_TWIPS) + _CELL_TWIPS

    page, columns = inches * _TWIPS_PER_INCH, table.columns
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


def _add_table(document: Document, table: PublicationTable, inches: float) -> None:
    _add_caption(document, table.label, table.title)
    points, widths = _fitted(table, inches)

    def row(texts: Iterable[Runs], is_head: bool, keep: bool) -> str:
        cells = map(partial(_cell, is_head=is_head, keep=keep, points=points), texts, table.columns, widths)
        return f"<w:tr><w:trPr><w:cantSplit/>{'<w:tblHeader/>' * is_head}</w:trPr>{''.join(cells)}</w:tr>"

    grid = "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
    _append(
        document,
        f'<w:tbl><w:tblPr><w:tblStyle w:val="APATable"/><w:tblW w:w="{sum(widths)}" w:type="dxa"/>'
        '<w:tblLayout w:type="fixed"/><w:tblLook w:val="0620" w:firstRow="1"/>'
        f"</w:tblPr><w:tblGrid>{grid}</w:tblGrid>"
        f"{row([column.heading for column in table.columns], True, True)}</w:tbl>",
    )
    element, rows = document.element.body[-2], table.rows
    for place, texts in enumerate(rows, start=1):
        checkpoint()
        keep = place < len(rows) + bool(table.note) <= _MOST_KEPT_TOGETHER
        element.append(_element(row([((text, False),) for text in texts], False, keep)))
    if table.footnote:
        _append(document, _paragraph("ExhibitNote", unbroken(table.footnote)))


def _cell(runs: Runs, column: PublicationColumn, width: int, is_head: bool, keep: bool, points: int) -> str:
    ruled = f'<w:tcBorders><w:bottom {RULE}/></w:tcBorders><w:vAlign w:val="bottom"/>' * is_head
    indented = bool(runs) and runs[0][0].startswith(INDENT)
    runs = ((runs[0][0].removeprefix(INDENT), False),) if indented else runs
    text = _paragraph("TableText", runs, keep, not column.is_text, indented, points)
    return f'<w:tc><w:tcPr><w:tcW w:w="{width}" w:type="dxa"/>{ruled}</w:tcPr>{text}</w:tc>'


def _add_picture(document: Document, picture: Picture, draw: Draw, width: float, height: float) -> None:
    """As SVG, with a PNG for programs that cannot show that. The room for it is in inches."""
    drawing = draw(picture.drawn)
    inches = min(drawing.width / 96, width, height * drawing.width / drawing.height)
    if picture.label:
        _add_caption(document, picture.label, picture.figure.title)
    _append(document, _paragraph("Figure", (), keep=bool(picture.note)))
    paragraph = Paragraph(document.element.body[-2], document)
    shape = paragraph.add_run().add_picture(io.BytesIO(drawing.png), width=Inches(inches))
    shape._inline.docPr.set("descr", _NOT_IN_XML.sub(" ", picture.figure.title))
    if drawing.svg:
        package = document.part.package
        part = Part(package.next_partname("/word/media/figure%d.svg"), "image/svg+xml", drawing.svg, package)
        link = document.part.relate_to(part, RELATIONSHIP_TYPE.IMAGE)
        shape._inline.graphic.graphicData.pic.blipFill.blip.append(
            parse_xml(
                f'<a:extLst {nsdecls("a", "r")}><a:ext uri="{_SVG_EXTENSION}">'
                f'<asvg:svgBlip xmlns:asvg="{_SVG_NAMESPACE}" r:embed="{link}"/></a:ext></a:extLst>'
            )
        )
    if picture.note:
        _append(document, _paragraph("ExhibitNote", unbroken(as_note(picture.note))))
