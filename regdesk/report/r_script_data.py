"""The part of an exported R script that reads and prepares the data, and the file that it reads."""

import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import BinaryIO

import numpy as np

from regdesk.data.column import Column, Kind
from regdesk.data.table import Table
from regdesk.engine.arrays import Ints
from regdesk.formula.deparse import deparse, r_name, r_value
from regdesk.formula.functions import STATISTICS
from regdesk.formula.parser import parse
from regdesk.formula.syntax import Call, Chain, Constant, Group, Name, Node, Unary, call
from regdesk.models.r_code import data_name
from regdesk.report.r_grid import CONSOLE_WIDTH
from regdesk.results.r_layout import r_runs, r_vector

FINDING_LINES = (
    "# The data file is looked for beside this script, then in the working folder.",
    '.script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))',
    '.script <- c(unlist(lapply(sys.frames(), \\(frame) frame$ofile)), gsub("~[+]~", " ", .script))',
)


def comment(text: str) -> list[str]:
    """Whatever the text holds, every line of it stays a comment."""
    lines = ("".join(c if c.isprintable() else " " for c in line) for line in text.splitlines())
    return [
        f"# {piece}".rstrip() for line in lines for piece in textwrap.wrap(line, CONSOLE_WIDTH - 2) or [""]
    ]


def section(title: str, rule: str = "----") -> list[str]:
    """RStudio lists these in a script's outline."""
    *lines, last = comment(title) or ["#"]
    return ["", *lines, f"{last} {rule}"]


def r_texts(texts: Iterable[str]) -> str:
    return r_vector(map(r_value, texts))


def _spelt(text: str) -> str:
    """Differently where a spreadsheet would run it, or R would not read it back as it is."""
    if text[:1] in "=+-@\t\"'" or "\r" in text or "\\" in text:
        return "'" + text.replace("\\", "\\\\").replace("\r", "\\r")
    return text


def _stored(table: Table) -> list[Column]:
    return [column for column in table.columns if not column.expression]


def write_data(table: Table, file: BinaryIO) -> None:
    """Every row and digit, as entered. Dates are days since 1970, as the models use them."""
    from regdesk.data.texts import delimited_lines

    columns = [Column.numeric("row", np.arange(1, table.row_count + 1))] + [
        Column(_spelt(column.name), column.kind, column.values, tuple(map(_spelt, column.levels)))
        if column.is_text
        else Column.numeric(_spelt(column.name), column.values)
        for column in _stored(table)
    ]
    file.writelines(delimited_lines(columns, np.arange(table.row_count), ",", str, headings=True))


def reading_lines(table: Table, file_name: str) -> Iterator[str]:
    data, stored = data_name(table), _stored(table)
    classes = r_texts("character" if column.is_text else "numeric" for column in stored)
    yield f'.file <- file.path(c(dirname(.script), "."), {r_value(file_name)})'
    yield f'{data} <- read.csv(c(.file[file.exists(.file)], .file)[1], encoding = "UTF-8", na.strings = "",'
    yield f'  check.names = FALSE, colClasses = c("integer", {classes[2:]})[-1]' if stored else "  )[0]"
    yield f"names({data}) <- {r_texts(column.name for column in stored)}" if stored else ""
    for column in stored:
        yield from _description(column)
        place = place_of(column, table)
        if column.is_text:
            yield f"{place} <- {factor_code(place, column, _spelt)}"
        yield from missing_lines(column, place)


def place_of(column: Column, table: Table) -> str:
    return f"{data_name(table)}${r_name(column.name)}"


def _description(column: Column) -> list[str]:
    facts = [column.label, "a date, as days since 1970" * (column.kind is Kind.DATE)]
    if column.kind is Kind.DURATION:
        facts.append(f"a duration, in {column.time_unit}")
    if column.kind is Kind.ORDINAL:
        facts.append(
            "ordinal, as its scores" if column.as_scores else "ordinal, as a plain factor in its order"
        )
    return comment(f"{column.name}: {'; '.join(filter(None, facts))}") if any(facts) else []


def factor_code(values: str, column: Column, spelt: Callable[[str], str] = str) -> str:
    written = tuple(map(spelt, column.levels))
    if not written or (column.kind is Kind.IDENTIFIER and written == column.levels):
        return f"factor({values})"
    labels = "" if written == column.levels else f",\n  labels = {r_texts(column.levels)}"
    return f"factor({values}, levels = {r_texts(written)}{labels})"


def missing_lines(column: Column, place: str) -> Iterator[str]:
    if column.is_text:
        tests = [f"{place} %in% {r_texts(column.missing_levels)}"] * bool(column.missing_levels)
    else:
        tests = [f"{place} %in% {r_vector(map(r_value, column.missing_codes))}"] * bool(column.missing_codes)
        tests += [
            f"{place} >= {r_value(low)} & {place} <= {r_value(high)}" for low, high in column.missing_ranges
        ]
    for test in tests:
        yield f"{place}[which({test})] <- NA  # declared missing"


def computed_lines(table: Table, computed: Sequence[Column]) -> Iterator[str]:
    """`computed` has each column after those that it uses."""
    data = data_name(table)
    for column in computed:
        place, value = place_of(column, table), f"with({data}, {_expression(column.expression, table)})"
        yield from _description(column)
        if column.is_text:
            yield f"{place} <- {factor_code(value, column)}"
        else:
            yield f"{place} <- as.numeric({value})"
            yield f"{place}[!is.finite({place})] <- NA"
        yield from missing_lines(column, place)
    if [*_stored(table), *computed] != list(table.columns):
        yield f"{data} <- {data}[{r_texts(table.names)}]"


def frequency_line(table: Table, name: str) -> str:
    """The copies of row 3 are named 3.1, 3.2 and so on."""
    data = data_name(table)
    return f"{data} <- {data}[rep(seq_len(nrow({data})), pmax({data}${r_name(name)}, 0, na.rm = TRUE)), ]"


def filter_lines(table: Table, filters: Sequence[str], by_hand: Ints) -> Iterator[str]:
    """The rows keep their numbers as their names."""
    data = data_name(table)
    yield f".keep <- rep(TRUE, nrow({data}))"
    for expression in filters:
        yield f".keep <- .keep & with({data}, {_expression(expression, table)})"
    if len(by_hand) and table.frequency_column:
        numbers = f"floor(as.numeric(rownames({data})))"
        yield f".keep[{numbers} %in% {r_runs(by_hand + 1)}] <- FALSE  # excluded rows"
    elif len(by_hand):
        yield f".keep[{r_runs(by_hand + 1)}] <- FALSE  # excluded rows"
    yield f"{data} <- {data}[which(.keep), , drop = FALSE]"
    yield f"stopifnot(nrow({data}) == {table.case_count})"


def _expression(text: str, table: Table) -> str:
    return deparse(_as_r_needs(parse(text), table))


def _as_r_needs(node: Node, table: Table) -> Node:
    """Written so that R gives what we do: statistics pass over gaps, and categories compare by label."""
    match node:
        case Group(inner):
            return replace(node, inner=_as_r_needs(inner, table))
        case Unary(_, operand):
            return replace(node, operand=_as_r_needs(operand, table))
        case Chain(operands, operators):
            operands = tuple(_as_r_needs(operand, table) for operand in operands)
            is_text = any(isinstance(o, Name) and o.name in table and table[o.name].is_text for o in operands)
            if (
                is_text
                and operators in (("==",), ("!=",))
                and not any(isinstance(o, Constant) for o in operands)
            ):
                operands = tuple(call("as.character", operand) for operand in operands)
            return replace(node, operands=operands)
        case Call(function, arguments, keywords):
            first, *rest = [_as_r_needs(argument, table) for argument in arguments] or [Constant(None)]
            if (
                function in (*STATISTICS, "scale")
                and not isinstance(first, Name)
                and keywords[0] in ("", "x")
            ):
                first = call("ifelse", call("is.finite", first), first, Constant(None))
            if function in STATISTICS:
                return call(function, first, **{"na.rm": Constant(True)})
            written = replace(node, arguments=(first, *rest)) if arguments else node
            return call("c", written) if function == "scale" else written
    return node
