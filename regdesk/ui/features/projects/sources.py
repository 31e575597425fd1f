"""A project names its data files without saying where they are. This user's settings remember the places."""

import hashlib
import os
from dataclasses import replace
from pathlib import Path

from regdesk.project.document import Document, Source
from regdesk.project.file import full_path, portable_path
from regdesk.ui.widgets.settings import setting, settings


def _keys(project: Path, document: Document) -> dict[Source, str]:
    stem = f"sources/{hashlib.sha256(os.fsencode(full_path(project))).hexdigest()[:16]}"
    return {source: f"{stem}-{place}" if place else stem for place, source in enumerate(document.sources)}


def remember_source(project: Path, document: Document) -> None:
    for source, key in _keys(project, document).items():
        if full_path(project.parent / portable_path(source, project)) != full_path(source.path):
            settings().setValue(key, source.path)
        elif setting(key):
            settings().remove(key)


def with_remembered_source(project: Path, document: Document) -> Document:
    keys = _keys(project, document)

    def remembered(source: Source) -> Source:
        known = setting(keys[source])
        return replace(source, path=known) if Path(known).name == Path(source.path).name else source

    return document.with_sources(remembered)
