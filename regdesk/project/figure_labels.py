"""The user's own titles and axis labels. Each lasts while the plot shows what it was written for.

Beside a label under `x`, `y` or `title`, the same key with `_for` holds what the axes were then called.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from regdesk.formula.deparse import r_name
from regdesk.project.document import Block
from regdesk.results.plots import Figure, Plot

_FOR = "_for"


def _subjects(figure: Figure) -> dict[str, str]:
    if not isinstance(figure, Plot):
        return {}
    return {"x": figure.x.label, "y": figure.y.label, "title": f"{figure.y.label} ~ {figure.x.label}"}


def labels_in_force(block: Block, number: int, figure: Figure) -> dict[str, str]:
    """`figure` is as the analysis made it."""
    own = block.figure_labels.get(str(number), {})
    # The same name may be written with backticks in one plot and without in another.
    outdated = {
        key
        for key, subject in _subjects(figure).items()
        if own.get(key + _FOR, subject).replace("`", "") != subject.replace("`", "")
    }
    return {key: text for key, text in own.items() if key.removesuffix(_FOR) not in outdated}


def with_own_labels(block: Block, number: int, figure: Figure, labels: Mapping[str, str]) -> Block:
    subjects = {key + _FOR: subject for key, subject in _subjects(figure).items() if key in labels}
    own = {**labels_in_force(block, number, figure), **labels, **subjects}
    return replace(block, figure_labels={**block.figure_labels, str(number): own})


def with_options(block: Block, options: Mapping[str, Any]) -> Block:
    """Labels go with the model. So they do with any variable, where it is not known what they were for."""
    changed = replace(block, options=options)
    before, after = (
        [name for option, value in each.given() for name in option.columns(value)]
        for each in (block, changed)
    )
    kept = {
        number: own
        for number, own in block.figure_labels.items()
        if changed.model_ids == block.model_ids and (before == after or any(_FOR in key for key in own))
    }
    return replace(changed, figure_labels=kept)


def with_subject_renamed(block: Block, old: str, new: str) -> Block:
    """A renamed variable is still the same one, and keeps its labels."""
    name = re.compile(rf"(?<![\w.])(?:{re.escape(r_name(old))}|{re.escape(old)})(?![\w.(])")
    labels = {
        number: {
            key: name.sub(lambda _: new, text) if key.endswith(_FOR) else text for key, text in own.items()
        }
        for number, own in block.figure_labels.items()
    }
    return block if labels == block.figure_labels else replace(block, figure_labels=labels)
