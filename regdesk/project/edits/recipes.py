"""The choices behind a computed variable, read back from its expression so that its form can reopen.

Only the expression is saved. It follows renamed variables and levels, and so the choices do.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from regdesk.data.column import Column, number_text
from regdesk.data.ordinal import is_score
from regdesk.data.table import Table
from regdesk.formula.deparse import r_name
from regdesk.formula.functions import ROW_NUMBERS
from regdesk.formula.parser import parse
from regdesk.formula.syntax import Call, Chain, Constant, Node, Unary, variable_names
from regdesk.project.derived import with_computed_columns
from regdesk.project.edits import expressions
from regdesk.support.errors import UserError
from regdesk.support.records import dataclass

ONE_CLICK = (
    ("Logarithm, base 10", "log10({})", "log10_{}"),
    ("Natural logarithm", "log({})", "log_{}"),
    ("Square root", "sqrt({})", "sqrt_{}"),
    ("Z-score", "scale({})", "z_{}"),
    ("Centre on the mean", "scale({}, scale = FALSE)", "{}_centred"),
)
"""A title, an expression and a name."""


@dataclass(frozen=True)
class Transformed:
    variable: str
    template: str

    def expression(self, table: Table) -> str:
        return self.template.format(r_name(self.variable))


@dataclass(frozen=True)
class Reversed:
    variable: str
    ends: tuple[float, float]

    def expression(self, table: Table) -> str:
        return expressions.reversed_score(table[self.variable], *self.ends)


@dataclass(frozen=True)
class Combined:
    items: tuple[str, ...]
    function: str
    skip_gaps: bool

    def expression(self, table: Table) -> str:
        return expressions.across(self.function, [table[name] for name in self.items], self.skip_gaps)


@dataclass(frozen=True)
class Scale:
    items: tuple[str, ...]
    reversed: tuple[str, ...]
    ends: tuple[float, float] | None
    """The lowest and highest possible answers, where any item is reversed."""
    fewest: int
    """A row with fewer answers gets no score."""
    is_sum: bool = False
    """Each gap then counts as the mean of the row's answers."""

    def expression(self, table: Table) -> str:
        if len(self.items) < 2:
            raise UserError("Tick at least two items.")
        scores = (
            expressions.reversed_score(table[name], *self.ends)
            if self.ends and name in self.reversed
            else expressions.score(table[name])
            for name in self.items
        )
        given = ", ".join(expressions.score(table[name]) for name in self.items)
        mean = f"rowMeans(cbind({', '.join(scores)}), na.rm = TRUE)"
        # Rounding undoes the error of dividing and multiplying, so that whole sums are whole.
        value = f"round({mean} * {len(self.items)}, 10)" if self.is_sum else mean
        return f"ifelse(rowSums(is.na(cbind({given}))) <= {len(self.items) - self.fewest}, {value}, NA)"


@dataclass(frozen=True)
class Binned:
    variable: str
    cut_points: tuple[float, ...]

    def expression(self, table: Table) -> str:
        return expressions.binned(self.variable, self.cut_points)


@dataclass(frozen=True)
class Recoded:
    variable: str
    becomes: Mapping[str, str]

    def expression(self, table: Table) -> str:
        return expressions.recoded(table[self.variable], self.becomes)


Recipe = Transformed | Reversed | Combined | Scale | Binned | Recoded


def recognised(expression: str, table: Table) -> Recipe | None:
    """None unless some form, filled in so, computes just this."""
    tree = parse(expression)
    try:
        recipe = _guess(tree, table)
        if recipe is None:
            return None
        written = parse(recipe.expression(table))
    except (UserError, ValueError):
        return None
    match recipe, tree, written:
        case Reversed(), Chain((_, score), _), Chain((*_, ours), _):
            # The ends may have been added up already.
            return recipe if score == ours else None
    return recipe if written == tree else None


def _guess(tree: Node, table: Table) -> Recipe | None:
    """From the outline alone. A ValueError means that the outline is no recipe's."""
    first, *_ = names = tuple(variable_names(tree))
    match tree:
        case Call("ifelse", (Chain((_, most_gaps), ("<=",)), value, _)):
            return _scale(names, _number(most_gaps), value)
        case Call("ifelse" | "rowMeans" | "rowSums" as function, arguments):
            return Combined(names, "rowMeans" if function == "rowMeans" else "rowSums", len(arguments) > 1)
        case Chain((lowest, highest, _), ("+", "-")):
            return Reversed(first, (_number(lowest), _number(highest)))
        case Chain((total, _), ("-",)) if is_score(table[first]):
            low, high = expressions.score_range([table[first]])
            lowest_score = min(low, _number(total) - high)
            # Otherwise it is a subtraction like any other, such as 2024 - born.
            is_plausible = abs(low + high - _number(total)) <= high - low
            return Reversed(first, (lowest_score, _number(total) - lowest_score)) if is_plausible else None
        case Call("cut", (_, Call("c", (_, *points, _)), _)) if points:
            return Binned(first, tuple(map(_number, points)))
        case Call("as.numeric", (Call("as.character", (inner,)),)):
            return _guess(inner, table)
        case Call("factor", (_, Call("c", olds), Call("c", news))):
            return Recoded(first, dict(zip(map(_text, olds), map(_text, news), strict=True)))
    templates = (ROW_NUMBERS, *(template for _, template, _ in ONE_CLICK))
    candidates = (Transformed(first, template) for template in templates)
    return next((each for each in candidates if parse(each.expression(table)) == tree), None)


def _scale(names: tuple[str, ...], most_gaps: float, value: Node) -> Scale | None:
    match value:
        case Call("round", (Chain((mean, _), ("*",)), _)):
            scale = _scale(names, most_gaps, mean)
            return scale and replace(scale, is_sum=True)
        case Call("rowMeans", (Call("cbind", scores), _)) if 0 <= most_gaps < len(names):
            turned = {n: score for n, score in zip(names, scores, strict=True) if isinstance(score, Chain)}
            ends = next(((_number(s.operands[0]), _number(s.operands[1])) for s in turned.values()), None)
            return Scale(names, tuple(turned), ends, len(names) - int(most_gaps))
    return None


def _number(node: Node) -> float:
    match node:
        case Constant(float(value)):
            return value
        case Unary("-", inner):
            return -_number(inner)
    raise ValueError(node)


def _text(node: Node) -> str:
    return (
        node.value
        if isinstance(node, Constant) and isinstance(node.value, str)
        else number_text(_number(node))
    )


def with_scores_followed(table: Table, before: Table) -> Table:
    return _with_ends_followed(_rescored(table, before), before)


def _with_ends_followed(table: Table, before: Table) -> Table:
    """Ends that were taken from the data are taken again, as after a missing code has been declared."""
    for name in [column.name for column in table.columns if column.expression and column.ends_from]:
        sources = [each for each in table[name].ends_from if each in table and each in before]
        if any(table[each].expression for each in sources):
            table = with_computed_columns(table, before)
        if all(table[each] is before[each] for each in sources):
            continue
        recipe = recognised(table[name].expression, table)
        if isinstance(recipe, Reversed | Scale) and recipe.ends:
            # With no answers left, the ends stay.
            with suppress(UserError):
                ends = expressions.score_range([table[each] for each in sources])
                if ends != recipe.ends:
                    expression = replace(recipe, ends=ends).expression(table)
                    table = table.with_column(replace(table[name], expression=expression))
    return table


def _rescored(table: Table, before: Table) -> Table:
    """Scales, means and reversed copies are written again where an item has a new type, order or scores."""
    earlier = {column.name: column for column in before.columns}

    def is_rescored(column: Column) -> bool:
        old = earlier.get(column.name, column)
        if old is column or not (is_score(old) and is_score(column)):
            return False
        return expressions.scoring(old) != expressions.scoring(column)

    def followed(column: Column) -> Column:
        old = earlier[column.name].expression if column.expression and column.name in earlier else ""
        recipe = recognised(old, before) if old and rescored & set(variable_names(parse(old))) else None
        if not isinstance(recipe, Scale | Combined | Reversed):
            return column
        if isinstance(recipe, Reversed | Scale):
            for name in rescored & set(recipe.reversed if isinstance(recipe, Scale) else [recipe.variable]):
                if before[name].is_text and recipe.ends == expressions.score_range([before[name]]):
                    recipe = replace(recipe, ends=expressions.score_range([table[name]]))
        return replace(column, expression=recipe.expression(table))

    rescored = {column.name for column in table.columns if is_rescored(column)}
    return replace(table, columns=tuple(map(followed, table.columns))) if rescored else table
