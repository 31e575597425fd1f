"""A project names its data file without saying where it is. This user's settings remember the place."""

import hashlib
import os
from dataclasses import replace
from pathlib import Path

from regdesk.project.document import Document
from regdesk.ui.widgets.settings import setting, settings


def _key(project: Path) -> str:
    return f"sources/{hashlib.sha256(os.fsencode(project.absolute())).hexdigest()[:16]}"


def remember_source(project: Path, document: Document) -> None:
    if document.source and not Path(document.source.path).is_relative_to(project.absolute().parent):
        settings().setValue(_key(project), document.source.path)
    else:
        settings().remove(_key(project))


def with_remembered_source(project: Path, document: Document) -> Document:
    known = setting(_key(project))
    if document.source is None or Path(known).name != Path(document.source.path).name:
        return document
    return replace(document, source=replace(document.source, path=known))
