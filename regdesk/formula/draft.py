"""A formula as the model builder's controls see it: an outcome, and terms arranged in blocks."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from regdesk.formula.bar_edits import (
    groupings_in,
    names_of,
    with_grouping,
    with_slopes_changed,
    without_cells,
)
from regdesk.formula.bars import Bar, bars_in
from regdesk.formula.deparse import deparse
from regdesk.formula.syntax import Call, Chain, Constant, Node, call, variable_names
from regdesk.formula.terms import Formula
from regdesk.support.errors import UserError
from regdesk.support.records import dataclass

Term = tuple[Node, ...]
"""The expressions that it multiplies."""

_MOST_INTERACTING = 6
LOG = call("log")
CENTRE = call("scale", scale=Constant(False))
CATEGORIES = call("factor")


def term_text(term: Term) -> str:
    return ":".join(map(deparse, term))


def power_of(node: Node) -> tuple[Node, int]:
    """The base and exponent of `I(x^2)`; anything else is its own first power."""
    match node:
        case Call("I", (Chain((base, Constant(float(exponent))), ("^",)),)) if exponent.is_integer():
            return base, int(exponent)
    return node, 1


def raised(base: Node, exponent: int) -> Node:
    return base if exponent == 1 else call("I", Chain((base, Constant(float(exponent))), ("^",)))


def is_wrapped(node: Node, wrapper: Call) -> bool:
    return (
        isinstance(node, Call)
        and replace(node, arguments=node.arguments[1:], keywords=node.keywords[1:]) == wrapper
    )


def toggled(node: Node, wrapper: Call) -> Node:
    """Apply the function, or take it off again."""
    if isinstance(node, Call) and is_wrapped(node, wrapper):
        return node.arguments[0]
    return Call(wrapper.function, (node, *wrapper.arguments), ("", *wrapper.keywords))


@dataclass(frozen=True)
class Draft:
    outcome: Node | None = None
    blocks: tuple[tuple[Term, ...], ...] = ((),)
    intercept: bool = True
    bars: tuple[Bar, ...] = ()

    @property
    def terms(self) -> list[Term]:
        return [term for block in self.blocks for term in block]

    def text(self, block_count: int | None = None) -> str:
        """The formula, or that of its first blocks. All share the bars, so a step tests only its terms."""
        parts = [term_text(term) for block in self.blocks[:block_count] for term in block]
        fixed = parts or ["1"] if self.intercept else ["0", *parts]
        right = " + ".join([*fixed, *(deparse(bar.node) for bar in self.bars)])
        if self.outcome is None:
            return f"~ {right}" if parts or self.bars else ""
        return f"{deparse(self.outcome)} ~ {right}"

    def steps(self) -> list[str]:
        """The formulas of a hierarchical regression: one more block each time."""
        return [self.text(count) for count, block in enumerate(self.blocks, start=1) if block]

    def following(self, formula: Formula) -> Draft:
        """In step with a typed formula. Terms that were already here stay in their blocks."""
        members = [*formula.terms, *((index,) for index in formula.offsets)]
        terms = [tuple(formula.variables[index] for index in term) for term in members]
        places = {frozenset(term): place for place, block in enumerate(self.blocks) for term in block}
        last = len(self.blocks) - 1
        blocks = (
            tuple(term for term in terms if places.get(frozenset(term), last) == place)
            for place in range(last + 1)
        )
        bars = tuple(bars_in(formula.tree.operands[1]))
        return Draft(formula.outcome, tuple(blocks), formula.intercept, bars)._tidied()

    def with_step(self, formula: Formula) -> Draft | None:
        """With the formula's further terms as another block; None where it does not build on this."""
        larger = self.with_new_block().following(formula)
        builds = (larger.outcome, larger.intercept, larger.bars) == (self.outcome, self.intercept, self.bars)
        kept = set(map(frozenset, self.terms)) < set(map(frozenset, larger.terms))
        return larger if builds and kept else None

    def _tidied(self) -> Draft:
        """No term twice, no outcome among the predictors, and no empty block but the last."""
        seen = {frozenset([self.outcome])}
        blocks: list[list[Term]] = [[] for _ in self.blocks]
        for kept, block in zip(blocks, self.blocks, strict=True):
            for term in block:
                if frozenset(term) not in seen:
                    seen.add(frozenset(term))
                    kept.append(tuple(dict.fromkeys(term)))
        return replace(self, blocks=(*(tuple(block) for block in blocks[:-1] if block), tuple(blocks[-1])))

    def with_outcome(self, outcome: Node | None) -> Draft:
        return replace(self, outcome=outcome)._tidied()

    def with_terms(self, terms: Iterable[Term], place: int = -1) -> Draft:
        """Added to the last block, or the one given. Terms that are already there stay where they are."""
        present = {frozenset(term) for term in self.terms}
        blocks = list(self.blocks)
        blocks[place] += tuple(term for term in terms if frozenset(term) not in present)
        return replace(self, blocks=tuple(blocks))._tidied()

    def with_terms_moved(self, terms: Sequence[Term], place: int = -1) -> Draft:
        """As `with_terms`, but taking them from other blocks. An interaction never precedes its parts."""
        place, parts = place % len(self.blocks), [set(term) for term in terms]

        def moves(term: Term, block: int) -> bool:
            if block < place:
                return any(part <= set(term) for part in parts)
            return block > place and any(set(term) <= part for part in parts)

        moving = [term for at, block in enumerate(self.blocks) for term in block if moves(term, at)]
        blocks = tuple(tuple(term for term in block if term not in moving) for block in self.blocks)
        return replace(self, blocks=blocks).with_terms([*moving, *terms], place)

    def without(self, terms: Sequence[Term]) -> Draft:
        """Interactions that hold a removed term go with it, and so do the groups' own effects of it."""
        gone = [set(term) for term in terms]
        rest = self._with_each_list(
            lambda old: tuple(term for term in old if not any(part <= set(term) for part in gone))
        )
        return replace(rest, bars=without_cells(rest.bars, set(self.terms) - set(rest.terms)))

    def _with_each_list(self, change: Callable[[Sequence[Term]], tuple[Term, ...]]) -> Draft:
        blocks, bars = tuple(map(change, self.blocks)), with_slopes_changed(self.bars, change)
        return replace(self, blocks=blocks, bars=bars)._tidied()

    def uses_of(self, name: str) -> list[Term]:
        """Each form that a variable takes among the predictors, such as its square or its logarithm."""
        nodes = dict.fromkeys(node for term in self.terms for node in term)
        return [(node,) for node in nodes if name in variable_names(node)]

    @property
    def group_labels(self) -> dict[str, bool]:
        """The variables that label groups, and whether each does so alone, or only within others."""
        groupings = [names_of(groups) for groups in groupings_in(self.bars)]
        return {names[0]: names[:1] in groupings for names in groupings}

    def grouped_by(self, name: str) -> Draft:
        """It stops being a predictor, since it cannot be both."""
        rest = self.without(self.uses_of(name))
        return replace(rest, bars=with_grouping(rest.bars, name))

    def with_new_block(self) -> Draft:
        return replace(self, blocks=(*self.blocks, ()))._tidied()

    def with_interaction(self, nodes: Sequence[Node]) -> Draft:
        """As `a * b * c`: every lower-order term comes too."""
        if len(nodes) > _MOST_INTERACTING:
            raise UserError(f"Select at most {_MOST_INTERACTING} predictors for an interaction.")
        sizes = range(1, len(nodes) + 1)
        return self.with_terms(term for size in sizes for term in itertools.combinations(nodes, size))

    def with_next_power(self, node: Node) -> Draft:
        base, present = power_of(node)[0], set(self.terms)
        exponent = next(n for n in itertools.count(2) if (raised(base, n),) not in present)
        return self.with_terms([(base,), (raised(base, exponent),)])

    def with_transformed(self, node: Node, wrapper: Call) -> Draft:
        """Transform a predictor wherever it appears: alone, in powers, in interactions and in bars."""
        target = power_of(node)[0]

        def changed(member: Node) -> Node:
            base, exponent = power_of(member)
            return raised(toggled(base, wrapper), exponent) if base == target else member

        return self._with_each_list(lambda old: tuple(tuple(map(changed, term)) for term in old))
