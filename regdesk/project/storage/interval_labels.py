"""Version 1.0 spelt an open interval of `cut` as “(65, Inf]” where R has “(65,Inf]”."""

import re
from dataclasses import replace

from regdesk.project.document import Document
from regdesk.project.edits.mentions import following_levels

_PADDED = re.compile(r"[(\[][^,]+, Inf[)\]]")


def with_intervals_respelt(document: Document) -> Document:
    """Filters, reference levels and typed values follow, or they would match nothing after the next edit."""
    for column in document.table.columns:
        if "cut(" in column.expression and "-Inf" not in column.expression:
            # A label that the user gave stands in the expression.
            padded = [old for old in column.levels if _PADDED.fullmatch(old) and old not in column.expression]
            if renames := {old: old.replace(" ", "") for old in padded}:
                document = following_levels(document, column.name, renames)
                levels, missing = (
                    tuple(renames.get(level, level) for level in each)
                    for each in (column.levels, column.missing_levels)
                )
                respelt = replace(document.table[column.name], levels=levels, missing_levels=missing)
                document = replace(document, table=document.table.with_column(respelt))
    return document
