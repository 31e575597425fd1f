"""Results and their tables as plain text: for reading, for a spreadsheet, and for LaTeX."""

import re
import textwrap
from collections.abc import Iterable
from dataclasses import replace
from unicodedata import normalize

from regdesk.report.items import Console, Item, Picture, Title, Voice, Words
from regdesk.report.publication import PublicationColumn, PublicationTable, as_note, plain
from regdesk.report.r_grid import CONSOLE_WIDTH, pad_left, pad_right, text_width, widest
from regdesk.results.heads import Runs

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"${character}$" for character in "<>|"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "`": r"\`{}"}
    | {"[": "{[}", "]": "{]}", "*": "{*}", "—": "---", "−": "$-$"}
    | {"Δ": r"$\Delta$", "η": r"$\eta$", "β": r"$\beta$", "σ": r"$\sigma$", "χ": r"$\chi$", "ρ": r"$\rho$"}
    | {"∞": r"$\infty$", "√": r"$\surd$", "×": r"$\times$", "θ": r"$\theta$", "µ": r"$\mu$", "μ": r"$\mu$"}
    | {
        "≤": r"$\le$",
        "≥": r"$\ge$",
        "≠": r"$\ne$",
        "\u00a0": "~",
        "\u2003": r"\quad{}",
        "\u2007": r"\phantom{0}",
    }
)
_RAISED, _LOWERED = re.compile("([⁻⁰¹²³⁴-⁹]+)"), re.compile("([₀-₉]+)")


def items_text(items: Iterable[Item]) -> str:
    return "".join(f"{line}\n" for item in items for line in _lines(item)).lstrip("\n")


def _lines(item: Item) -> list[str]:
    match item:
        case Title(text, level):
            return ["", text, ("=" if level < 2 else "-") * text_width(text)]
        case Console():
            return item.marked_lines
        case Words(runs, voice):
            paragraphs = (("Note: " if voice is Voice.NOTE else "") + plain(runs)).split("\n")
            return ["", *(textwrap.fill(paragraph, CONSOLE_WIDTH) for paragraph in paragraphs), ""]
        case PublicationTable():
            return [line for panel in item.panels() for line in ("", *_table_lines(panel))]
        case Picture(figure, label, note):
            return [
                f"[{label or 'Figure'}: {figure.title}]",
                *textwrap.wrap(plain(as_note(note)), CONSOLE_WIDTH),
            ]


def _one_line(text: str) -> str:
    return re.sub(r"[\t\r\n]+", " ", text)


def _texts(column: PublicationColumn) -> list[str]:
    return list(map(_one_line, [plain(column.heading), *column.cells]))


def _table_lines(table: PublicationTable) -> list[str]:
    columns = []
    for column in table.columns:
        texts = _texts(column)
        width, pad = widest(texts), pad_right if column.is_text else pad_left
        columns.append([pad(text, width) for text in texts])
    head, *body = ("  ".join(row) for row in zip(*columns, strict=True))
    rule, note = "-" * text_width(head), textwrap.fill(plain(table.footnote), CONSOLE_WIDTH)
    return list(filter(None, [str(table.label or ""), table.title, rule, head, rule, *body, rule, note]))


def tab_separated(table: PublicationTable) -> str:
    columns = (_texts(replace(column, cells=column.raw_cells)) for column in table.columns)
    rows = ["\t".join(row) for row in zip(*columns, strict=True)]
    return "".join(f"{row}\n" for row in [*rows, plain(table.footnote)] if row)


def _latex_text(text: str) -> str:
    plain_text = _one_line(text).translate(_LATEX)
    for script, sign in ((_RAISED, "^"), (_LOWERED, "_")):
        pieces = script.split(plain_text)
        pieces[1::2] = [f"${sign}{{{normalize('NFKC', each).replace('−', '-')}}}$" for each in pieces[1::2]]
        plain_text = "".join(pieces)
    return plain_text


def _latex_runs(runs: Runs) -> str:
    return "".join(
        rf"\textit{{{_latex_text(text)}}}" if italic else _latex_text(text) for text, italic in runs
    )


def latex(table: PublicationTable) -> str:
    """It needs no package."""

    head = " & ".join(_latex_runs(column.heading) for column in table.columns)
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{_latex_text(table.title)}}}",
        rf"\begin{{tabular}}{{{''.join('l' if column.is_text else 'r' for column in table.columns)}}}",
        r"\hline",
        rf"{head} \\",
        r"\hline",
        *(" & ".join(row) + r" \\" for row in (map(_latex_text, each) for each in table.rows)),
        r"\hline",
        r"\end{tabular}",
        *([rf"\par\smallskip {_latex_runs(table.footnote)}"] if table.footnote else []),
        r"\end{table}",
    ]
    return "".join(f"{line}\n" for line in lines)
