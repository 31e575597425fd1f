"""Options that name levels of the predictor whose groups are compared.

Each stores None, or a record that also has the `variable`, where it is known, so that renaming is followed.
"""

import math
import re
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

from regdesk.analyses.options import Option
from regdesk.models.cache import Context
from regdesk.support.errors import UserError
from regdesk.support.records import dataclass

Weights = Sequence[Mapping[str, float]]
_WEIGHT = r"\s*(.+?)\s*=\s*([-+]?(?:\d+/[1-9]\d*|\d*\.?\d+))\s*(?:,|$)"


@dataclass(frozen=True)
class _OfLevels(Option):
    def with_variable_renamed(self, value: Any, old: str, new: str) -> Any:
        return {**value, "variable": new} if _is_of(value, old) else value

    def _unreadable(self) -> UserError:
        return UserError(f"{self.label}: what is stored cannot be read. Edit this result and choose again.")


def _is_of(value: Any, variable: str) -> bool:
    return isinstance(value, dict) and value.get("variable") == variable


@dataclass(frozen=True)
class LevelChoice(_OfLevels):
    """The analysis receives the level's name, or None."""

    def parse(self, texts: Sequence[str], context: Context) -> Any:
        return {"level": texts[-1]}

    def resolve(self, value: Any, context: Context) -> Any:
        match value:
            case None:
                return None
            case {"level": str(level)}:
                return level
        raise self._unreadable()

    def with_levels_renamed(self, value: Any, column: str, renames: Mapping[str, str]) -> Any:
        return (
            {**value, "level": renames.get(value["level"], value["level"])}
            if _is_of(value, column)
            else value
        )


@dataclass(frozen=True)
class LevelWeights(_OfLevels):
    """The analysis receives, for each contrast, the weights by level."""

    def parse(self, texts: Sequence[str], context: Context) -> Any:
        contrasts = []
        for text in texts:
            pairs = re.findall(_WEIGHT, text)
            if re.sub(_WEIGHT, "", text) or len(dict(pairs)) < len(pairs):
                raise UserError(f"{self.label}: give each level once, as in “a=1,b=1,c=-2”.")
            contrasts.append({level: float(Fraction(weight)) for level, weight in pairs})
        return {"contrasts": contrasts}

    def resolve(self, value: Any, context: Context) -> Any:
        match value:
            case None:
                return []
            case {"contrasts": list(contrasts)} if all(
                isinstance(each, dict)
                and all(isinstance(w, int | float) and math.isfinite(w) for w in each.values())
                for each in contrasts
            ):
                return contrasts
        raise self._unreadable()

    def with_levels_renamed(self, value: Any, column: str, renames: Mapping[str, str]) -> Any:
        if not _is_of(value, column):
            return value
        contrasts = []
        for weights in value["contrasts"]:
            # Levels that are merged add their weights.
            merged: dict[str, float] = {}
            for level, weight in weights.items():
                name = renames.get(level, level)
                merged[name] = merged.get(name, 0) + weight
            contrasts.append(merged)
        return {**value, "contrasts": contrasts}
