"""On the command line, a name that differs from one column only by letter case finds that column."""

from regdesk.data.table import Table
from regdesk.formula.deparse import deparse
from regdesk.formula.parser import parse
from regdesk.formula.syntax import Name, substitute


def column_name(name: str, table: Table) -> str:
    if name in table:
        return name
    matches = [known for known in table.names if known.casefold() == name.casefold()]
    return matches[0] if len(matches) == 1 else name


def with_column_names(formula: str, table: Table) -> str:
    tree = parse(formula)
    matched = substitute(tree, lambda node: Name(column_name(node.name, table)))
    return formula if matched == tree else deparse(matched)
