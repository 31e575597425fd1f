"""For formats that cannot declare a code to be missing."""

from collections.abc import Sequence
from dataclasses import replace

from regdesk.data.column import Column
from regdesk.support.phrases import listed


def without_missing_codes(columns: Sequence[Column]) -> tuple[list[Column], list[str]]:
    """With gaps for them, lest another program take -99 for an age; and the notice that says so."""
    coded = [column.name for column in columns if column.data is not column.values]
    notices = [f"Values marked as missing in {listed(coded)} are written as gaps."] if coded else []
    bare = [
        replace(column, values=column.data, missing_codes=(), missing_ranges=(), missing_levels=())
        for column in columns
    ]
    return bare, notices
