"""What stored models and blocks must satisfy, beyond the types of their fields."""

from typing import Any

from regdesk.analyses import options
from regdesk.data.column import Kind
from regdesk.formula.parser import parse
from regdesk.formula.schema import Coding
from regdesk.formula.spec import STANDARD_ERRORS, ModelSpec
from regdesk.project.document import Block, Source
from regdesk.project.storage.records import Decoder, Invalid, require
from regdesk.support.errors import UserError

_LARGEST_ID = 2**30
_DEEPEST_OPTION = 8
_STORED: dict[type[options.Option], Any] = {
    options.ModelChoice: int | None,
    options.ModelChoices: list[int],
    options.VariableChoice: str | None,
    options.VariableChoices: list[str],
    options.CoefficientChoice: str | None,
    options.Choice: str | None,
    options.Flag: bool | None,
    options.Number: float | None,
    options.Text: str | None,
    options.RowChoices: list[int] | None,
}
"""What each kind of option stores, and so each kind derived from it."""


def check_model(spec: ModelSpec) -> None:
    require(0 <= spec.id <= _LARGEST_ID and spec.name.strip(), "a model has no id or name")
    require(0 < spec.level < 1, "a confidence level is out of range")
    require(spec.se in STANDARD_ERRORS and spec.coding in list(Coding), "a model's setting is unknown")
    try:
        parse(spec.formula)
    except UserError as error:
        raise Invalid("a formula does not parse") from error


def check_source(source: Source) -> None:
    settings = source.options
    require(min(settings.header or 0, settings.header_rows or 0) >= 0, "a row number is negative")
    require(all(kind in list(Kind) for _, kind in settings.types), "a variable's type is unknown")


def check_block(block: Block) -> None:
    """Each option checks its own range when the block is computed. Unknown analyses and options are kept."""
    require(0 <= block.id <= _LARGEST_ID, "a block's id is out of range")
    _check_depth(block.options, _DEEPEST_OPTION)
    decoder = Decoder()
    for option, value in block.given():
        decoder.value(next((hint for kind, hint in _STORED.items() if isinstance(option, kind)), Any), value)
        try:
            decoder.value(list[int], option.model_ids(value))
            decoder.value(list[str], option.columns(value))
            option.with_variable_renamed(value, "", "")
        except (TypeError, AttributeError, LookupError) as error:
            raise Invalid("an option is mistyped") from error


def _check_depth(value: object, room: int) -> None:
    if isinstance(value, dict | list):
        require(room, "an option is nested too deeply")
        for item in value.values() if isinstance(value, dict) else value:
            _check_depth(item, room - 1)
