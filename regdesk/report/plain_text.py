"""Results and their tables as plain text: for reading, for a spreadsheet, and for LaTeX."""

import re
import textwrap
from collections.abc import Iterable

from regdesk.report.items import Console, Item, Picture, Title, Voice, Words
from regdesk.report.publication import PublicationColumn, PublicationTable, plain
from regdesk.report.r_grid import CONSOLE_WIDTH, pad_left, pad_right, text_width, widest
from regdesk.results.heads import Runs

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"${character}$" for character in "<>|"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "`": r"\`{}"}
    | {"[": "{[}", "]": "{]}", "*": "{*}", "—": "---", "²": "$^2$", "₁": "$_1$", "₂": "$_2$", "−": "$-$"}
    | {"Δ": r"$\Delta$", "η": r"$\eta$", "β": r"$\beta$", "σ": r"$\sigma$", "χ": r"$\chi$", "ρ": r"$\rho$"}
    | {"∞": r"$\infty$", "√": r"$\surd$", "×": r"$\times$"}
)


def items_text(items: Iterable[Item]) -> str:
    return "".join(f"{line}\n" for item in items for line in _lines(item)).lstrip("\n")


def _lines(item: Item) -> list[str]:
    match item:
        case Title(text, level):
            return ["", text, ("=" if level == 1 else "-") * text_width(text)]
        case Console():
            return item.marked_lines
        case Words(runs, voice):
            paragraphs = (("Note: " if voice is Voice.NOTE else "") + plain(runs)).split("\n")
            return ["", *(textwrap.fill(paragraph, CONSOLE_WIDTH) for paragraph in paragraphs), ""]
        case PublicationTable():
            return [line for panel in item.panels() for line in ("", *_table_lines(panel))]
        case Picture(figure, label):
            return [f"[{label or 'Figure'}: {figure.title}]"]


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
    rule = "-" * text_width(head)
    return list(filter(None, [table.label, table.title, rule, head, rule, *body, rule, table.footnote]))


def tab_separated(table: PublicationTable) -> str:
    rows = ["\t".join(row) for row in zip(*map(_texts, table.columns), strict=True)]
    return "".join(f"{row}\n" for row in [*rows, table.footnote] if row)


def _latex_text(text: str) -> str:
    return _one_line(text).translate(_LATEX)


def _latex_runs(runs: Runs) -> str:
    return "".join(
        rf"\textit{{{_latex_text(text)}}}" if italic else _latex_text(text) for text, italic in runs
    )


def latex(table: PublicationTable) -> str:
    """It needs no package."""

    def cells(column: PublicationColumn) -> list[str]:
        texts = map(_latex_text, column.cells)
        return (
            list(texts)
            if column.is_text
            else [text.replace("-", "$-$") if text != "---" else text for text in texts]
        )

    head = " & ".join(_latex_runs(column.heading) for column in table.columns)
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{_latex_text(table.title)}}}",
        rf"\begin{{tabular}}{{{''.join('l' if column.is_text else 'r' for column in table.columns)}}}",
        r"\hline",
        rf"{head} \\",
        r"\hline",
        *(" & ".join(row) + r" \\" for row in zip(*map(cells, table.columns), strict=True)),
        r"\hline",
        r"\end{tabular}",
        *([rf"\par {table.footnote}"] if table.omitted else []),
        r"\end{table}",
    ]
    return "".join(f"{line}\n" for line in lines)
