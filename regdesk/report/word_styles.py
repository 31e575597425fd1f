"""An empty Word document with a report's page and styles, so that the user can restyle it all at once."""

import docx
from docx.document import Document
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Inches

from regdesk.report.html_view import CALL_COLOUR, SHADES
from regdesk.report.items import Voice
from regdesk.report.pages import (
    BODY_POINTS,
    HEADING_POINTS,
    MARGIN_INCHES,
    SMALL_POINTS,
    TITLE_POINTS,
    TYPEFACES,
    Cover,
)

RULE = 'w:val="single" w:sz="6" w:space="0" w:color="000000"'
_W = nsdecls("w")
_KEEP = "<w:keepNext/><w:keepLines/>"
_CENTRED = '<w:jc w:val="center"/>'
_WORD_2013_AND_LATER = 15


def _face(name: str) -> str:
    return f'<w:rFonts w:ascii="{name}" w:hAnsi="{name}" w:cs="{name}"/>'


def _size(points: int) -> str:
    return f'<w:sz w:val="{2 * points}"/>'


def _spacing(before: int, after: int, lines: float = 1) -> str:
    """In points."""
    line = f'w:line="{240 * lines:.0f}" w:lineRule="auto"'
    return f'<w:spacing w:before="{20 * before}" w:after="{20 * after}" {line}/>'


def _shaded(voice: Voice) -> str:
    return f'<w:shd w:val="clear" w:color="auto" w:fill="{SHADES[voice][1:]}"/>{_spacing(8, 6)}'


def _style(name: str, paragraph: str, letters: str = "", base: str = "Normal", then: str = "") -> str:
    """Word knows its own styles by their names, some of which are in lower case."""
    based = f'<w:basedOn w:val="{base}"/>' * bool(base) + f'<w:next w:val="{then}"/>' * bool(then)
    default = ' w:default="1"' * (not base)
    return (
        f'<w:style {_W} w:type="paragraph"{default} w:styleId="{name.title().replace(" ", "")}">'
        f'<w:name w:val="{name}"/>{based}<w:qFormat/>'
        f"<w:pPr>{paragraph}</w:pPr><w:rPr>{letters}</w:rPr></w:style>"
    )


def _styles() -> list[str]:
    fixed = _face("Courier New")
    return [
        _style(
            "Normal", f"<w:widowControl/>{_spacing(0, 0)}", _face(TYPEFACES[0]) + _size(BODY_POINTS), base=""
        ),
        _style("Body Text", _spacing(3, 5, 1.1)),
        _style("Title", _KEEP + _spacing(0, 6) + _CENTRED, f"<w:b/>{_size(TITLE_POINTS)}", then="BodyText"),
        _style("Author", _spacing(0, 6) + _CENTRED),
        *(
            _style(
                f"heading {level}",
                f'{_KEEP}{_spacing(12, 2)}<w:outlineLvl w:val="{level - 1}"/>',
                f"<w:b/>{_size(points)}",
                then="BodyText",
            )
            for level, points in HEADING_POINTS.items()
        ),
        _style("Appendix Heading", "<w:pageBreakBefore/>", base="Heading1", then="BodyText"),
        _style("caption", _KEEP + _spacing(10, 4)),
        _style("Figure", _spacing(2, 2)),
        _style("Table Text", _spacing(1, 1), _size(SMALL_POINTS)),
        _style("Exhibit Note", _spacing(3, 6), _size(SMALL_POINTS)),
        _style("R Text", "", fixed + _size(9)),
        _style("R Call", "", f'<w:color w:val="{CALL_COLOUR[1:]}"/>', base="RText"),
        _style("Result Note", _shaded(Voice.NOTE), _size(SMALL_POINTS)),
        _style("Reading", _shaded(Voice.READING)),
        f'<w:style {_W} w:type="table" w:styleId="APATable"><w:name w:val="APA Table"/>'
        f'<w:basedOn w:val="TableNormal"/><w:tblPr>'
        f"<w:tblBorders><w:top {RULE}/><w:bottom {RULE}/></w:tblBorders>"
        '<w:tblCellMar><w:left w:w="70" w:type="dxa"/><w:right w:w="70" w:type="dxa"/></w:tblCellMar>'
        "</w:tblPr></w:style>",
    ]


def blank_document(cover: Cover) -> Document:
    document = docx.Document()
    page = document.sections[0]
    page.page_width, page.page_height = map(Inches, cover.paper.inches)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Inches(MARGIN_INCHES)
    sheet = document.styles.element
    # The template has some 160 styles, in blue and in other typefaces.
    for style in sheet.findall(qn("w:style")):
        if style.get(qn("w:type")) == "paragraph" or not style.get(qn("w:default")):
            sheet.remove(style)
    sheet.extend(map(parse_xml, [*_styles(), _style("header", "", _size(SMALL_POINTS))]))
    header = page.header.paragraphs[0]
    header.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    header._p.append(parse_xml(f'<w:fldSimple {_W} w:instr="PAGE"><w:r><w:t>1</w:t></w:r></w:fldSimple>'))
    for setting in document.settings.element.iter(qn("w:compatSetting")):
        if setting.get(qn("w:name")) == "compatibilityMode":
            setting.set(qn("w:val"), str(_WORD_2013_AND_LATER))
    return document
