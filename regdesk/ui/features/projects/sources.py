"""A project names its data files without saying where they are. This user's settings remember the places."""

import hashlib
import os
from dataclasses import replace
from pathlib import Path

from regdesk.project.document import Document, Source
from regdesk.ui.widgets.settings import setting, settings


def _keys(project: Path, document: Document) -> dict[Source, str]:
    stem = f"sources/{hashlib.sha256(os.fsencode(project.absolute())).hexdigest()[:16]}"
    return {source: f"{stem}-{place}" if place else stem for place, source in enumerate(document.sources)}


def remember_source(project: Path, document: Document) -> None:
    for source, key in _keys(project, document).items():
        if Path(source.path).is_relative_to(project.absolute().parent):
            settings().remove(key)
        else:
            settings().setValue(key, source.path)


def with_remembered_source(project: Path, document: Document) -> Document:
    keys = _keys(project, document)

    def remembered(source: Source) -> Source:
        known = setting(keys[source])
        return replace(source, path=known) if Path(known).name == Path(source.path).name else source

    return document.with_sources(remembered)
