"""What the commands share about the flags that stand for analyses' options."""

from collections.abc import Collection

from regdesk.analyses.analysis import Analysis, Values
from regdesk.support.errors import UserError


def flag(key: str) -> str:
    return f"--{key.replace('_', '-')}"


def check_given_apply(analysis: Analysis, values: Values, given: Collection[str]) -> None:
    """A flag that another choice makes idle is refused, and not ignored."""
    for option in analysis.options:
        if option.key in given and option.only_with and not option.applies(values):
            key, word = option.only_with
            raise UserError(f"{flag(option.key)} applies only with {flag(key)} {word}.")
