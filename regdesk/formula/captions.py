"""Variables, terms and coefficients as a reader would have them: “Gender: male (vs female)”, “Dose²”."""

import itertools
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import field, replace

from regdesk.data.column import Column, number_text
from regdesk.formula.schema import Coding, Schema, Term, Variable
from regdesk.formula.syntax import Call, Chain, Constant, Group, Name, Node, Unary
from regdesk.support.records import dataclass

SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_DEGREES = ("linear", "quadratic", "cubic")
_OPERATORS = {"*": "×", ":": "×", "-": "−", "==": "=", "!=": "≠", "<=": "≤", ">=": "≥", "&": "and", "|": "or"}
_OPERATORS |= {"%in%": "among", "%%": "mod"}
_UNSEEN = {"I", "factor", "as.factor", "as.numeric", "as.character", "as.Date"}
_PREFIXES = {"log": "ln ", "log2": "log₂ ", "log10": "log₁₀ ", "sqrt": "√", "asin": "arcsin "}
_REMARKS = {"cut": "grouped", "round": "rounded", "floor": "rounded down", "ceiling": "rounded up"}
_REMARKS |= {"offset": "offset", "is.na": "missing"}
_NOUNS = {"sd": "SD", "rowSums": "sum", "rowMeans": "mean"}
_NOUNS |= {"min": "minimum", "max": "maximum", "pmin": "minimum", "pmax": "maximum"}


@dataclass(frozen=True)
class Caption:
    text: str
    unit: str = ""
    remarks: tuple[str, ...] = ()
    is_compound: bool = False
    """It needs brackets under a power or a function."""

    def __str__(self) -> str:
        details = ", ".join(filter(None, (self.unit, *self.remarks)))
        return f"{self.operand if self.remarks else self.text} ({details})" if details else self.text

    @property
    def operand(self) -> str:
        return f"({self.text})" if self.is_compound else self.text

    @property
    def factor(self) -> str:
        """Within a product or a power, whose unit is no longer this one's."""
        return str(replace(self, unit="")) if self.remarks else self.operand

    def remarked(self, remark: str) -> "Caption":
        return replace(self, remarks=(*self.remarks, remark))

    def raised(self, power: int) -> "Caption":
        return self if power == 1 else Caption(self.factor + str(power).translate(SUPERSCRIPTS))


@dataclass(frozen=True)
class Captions:
    variables: Mapping[str, Caption] = field(default_factory=dict)

    @staticmethod
    def from_columns(columns: Iterable[Column]) -> "Captions":
        """Variables whose labels would not tell them apart go by their names."""
        by_name = {column.name: column for column in columns}
        subjects = {name: column.subject for name, column in by_name.items()}
        uses = Counter(subjects.values())
        return Captions(
            {
                name: Caption(subject, by_name[name].unit) if uses[subject] == 1 else Caption(name)
                for name, subject in subjects.items()
            }
        )

    def of_variable(self, column: Column) -> str:
        return str(self.of(Name(column.name)))

    def of(self, node: Node) -> Caption:
        match node:
            case Name(name):
                return self.variables.get(name) or Caption(name)
            case Constant(value):
                return Caption(number_text(value) if isinstance(value, float) else str(value))
            case Group(inner):
                return self.of(inner)
            case Unary(operator, operand):
                sign = {"-": "−", "!": "not "}.get(operator, "")
                return Caption(sign + self.of(operand).factor, is_compound=True)
            case Chain((left, Call("mean", (same, *_))), ("-",)) if left == same:
                return self.of(left).remarked("centred")
            case Chain((base, Constant(float(power))), ("^",)) if power.is_integer():
                caption = self.of(base)
                return replace(caption, is_compound=caption.is_compound or _is_function(base)).raised(
                    int(power)
                )
            case Chain(operands, operators):
                pieces = [self._within_chain(operands[0])]
                for operator, operand in zip(operators, operands[1:], strict=True):
                    pieces += [_OPERATORS.get(operator, operator), self._within_chain(operand)]
                return Caption(" ".join(pieces), is_compound=True)
        assert isinstance(node, Call)
        return self._of_call(node) if node.arguments else Caption(node.function)

    def _within_chain(self, node: Node) -> str:
        caption = self.of(node)
        return caption.text if isinstance(node, Chain) and caption.is_compound else caption.factor

    def _of_call(self, node: Call) -> Caption:
        function, first = node.function, self.of(node.arguments[0])
        if function in _UNSEEN:
            return first
        if function in _REMARKS:
            return first.remarked(_REMARKS[function])
        if function == "log" and len(node.arguments) > 1:
            return _prefixed(f"log{self.of(node.arguments[1]).operand.translate(_SUBSCRIPTS)} ", first)
        if function in (*_PREFIXES, "sin", "cos", "tan"):
            return _prefixed(_PREFIXES.get(function, f"{function} "), first)
        match node:
            case Call("scale"):
                return _scaled(first, node)
            case Call("poly"):
                degree = self.of(_argument(node, "degree", 1) or Constant(1.0))
                return first.remarked(f"polynomial of degree {degree}")
            case Call("exp"):
                return Caption(f"e^{first.factor}")
            case Call("log1p"):
                return Caption(f"ln (1 + {first.factor})")
            case Call("abs"):
                return replace(first, text=f"|{first.text}|", is_compound=False)
            case Call("cbind", (events, Chain((trials, same), ("-",)))) if events == same:
                return Caption(f"{first} out of {self.of(trials)}")
            case Call("cbind", (_, failures)):
                return Caption(f"{first} vs {self.of(failures)}")
            case Call("ifelse", (_, yes, no)):
                return Caption(f"{self.of(yes)} if {first}, else {self.of(no)}", is_compound=True)
            case Call("rowSums" | "rowMeans", (Call("cbind") as inner, *_)):
                node = inner
        listed = ", ".join(
            self.of(each).factor
            for each, keyword in zip(node.arguments, node.keywords, strict=True)
            if not keyword
        )
        is_list = function in ("c", "cbind")
        return Caption(
            listed if is_list else f"{_NOUNS.get(function, function)} of {listed}", is_compound=True
        )

    def of_term(self, schema: Schema, term: Term) -> str:
        return _product([self.of(schema.variables[index].node) for index in term.variables])

    def of_columns(self, schema: Schema, references: bool = True) -> list[str]:
        """For each column of the design."""
        texts = ["Intercept"] * schema.intercept
        for term in schema.terms:
            choices = [
                self._of_variable(schema.variables[index], every_level or not references, every_level)
                for index, every_level in zip(term.variables, term.every_level, strict=True)
            ]
            # The first variable varies fastest.
            texts += [_product(choice[::-1]) for choice in itertools.product(*reversed(choices))]
        return texts

    def _of_variable(self, variable: Variable, unreferenced: bool, every_level: bool) -> list[Caption]:
        node, caption = variable.node, self.of(variable.node)
        if variable.levels:
            is_sum = variable.coding is Coding.SUM and not every_level
            reference = "the average" if is_sum else variable.levels[variable.reference]
            levels = variable.levels[:-1] if is_sum else variable.suffixes(every_level)
            against = "" if unreferenced else f" (vs {reference})"
            return [Caption(f"{caption}: {level}{against}") for level in levels]
        if not (isinstance(node, Call) and node.function == "poly"):
            numbers = range(1, variable.width + 1)
            return [caption] if variable.width == 1 else [caption.remarked(f"part {k}") for k in numbers]
        base, powers = self.of(node.arguments[0]), range(1, variable.width + 1)
        if _argument(node, "raw", 3) not in (None, Constant(False)):
            return [base.raised(power) for power in powers]
        degrees = [_DEGREES[k - 1] if k <= len(_DEGREES) else f"degree {k}" for k in powers]
        return [replace(base, unit="").remarked(f"{degree} trend") for degree in degrees]


def _is_function(node: Node) -> bool:
    return isinstance(node, Call) and node.function in _PREFIXES


def _prefixed(prefix: str, caption: Caption) -> Caption:
    """A logarithm depends on the unit only by a constant, so the unit can follow it."""
    caption = caption if prefix.startswith("l") else replace(caption, unit="")
    return (
        Caption(prefix + caption.factor)
        if caption.remarks
        else Caption(prefix + caption.operand, caption.unit)
    )


def _argument(node: Call, keyword: str, position: int) -> Node | None:
    if keyword in node.keywords:
        return node.arguments[node.keywords.index(keyword)]
    return node.arguments[position] if node.keywords[position : position + 1] == ("",) else None


def _scaled(caption: Caption, node: Call) -> Caption:
    centre, unit = (_argument(node, *each) or Constant(True) for each in (("center", 1), ("scale", 2)))
    at_mean, divided = (isinstance(each, Constant) and each.value is True for each in (centre, unit))
    if at_mean and divided:
        return replace(caption, unit="").remarked("standardised")
    if centre != Constant(False):
        caption = caption.remarked("centred" if at_mean else f"centred at {Captions().of(centre)}")
    return caption if unit == Constant(False) else replace(caption, unit="").remarked("rescaled")


def _product(factors: Sequence[Caption]) -> str:
    return str(factors[0]) if len(factors) == 1 else " × ".join(each.factor for each in factors)
