"""A project that has been tampered with opens and works, or is refused. REGDESK_FUZZ=100 is the long run."""

import json
import logging
import shutil
import zipfile
from dataclasses import replace

import pytest

from regdesk.project.edits.reloading import reloaded
from regdesk.project.edits.variables import with_levels, with_variable_renamed
from regdesk.project.exports import Artist, current_results, export_report
from regdesk.project.file import open_project
from regdesk.project.results import context_for
from regdesk.project.storage.contents import UnreadableProject
from regdesk.report.items import Style
from regdesk.ui.features.output.drawing import png_drawing
from regdesk.ui.features.output.paper import pdf_report
from tests.helpers.fuzzing import AWKWARD, fuzz, json_change, put
from tests.helpers.paths import EVERYTHING
from tests.helpers.projects import rewrite
from tests.helpers.scripts import run_scripts


@pytest.fixture(autouse=True)
def faults_are_raised(monkeypatch, qapp):
    """A block would only log them."""

    def raise_again(_, exc_info):
        raise exc_info

    monkeypatch.setattr(logging.getLogger("regdesk.support.errors"), "error", raise_again)


def export(document, folder, suffixes):
    context = context_for(document)
    results = current_results(document, context)
    for suffix in suffixes:
        path, style = folder / f"report.{suffix}", Style(publication=suffix != "txt")
        export_report(document, results, context, path, style, Artist(png_drawing, pdf_report))


def blocks_touched(document, original):
    """To save time. A change that touches none is tried on the first summary and on the panels."""
    models = {spec.id for spec in document.models if spec not in original.models}
    touched = [b for b in document.blocks if b not in original.blocks or models & set(b.model_ids)]
    touched = touched or [b for b in document.blocks if b.id == 2 or b.panels]
    sources = {panel.block_id for block in touched if block.panels for panel in block.panels.panels}
    return tuple(block for block in document.blocks if block in touched or block.id in sources)


def test_changed_settings(tmp_path):
    with zipfile.ZipFile(EVERYTHING) as archive:
        members = {name: json.loads(archive.read(name)) for name in ("project.json", "data/1.json")}
    original, path = open_project(EVERYTHING).document, tmp_path / EVERYTHING.name

    def make(chance):
        (member,) = chance.choices(list(members), [9, 1])
        return member, *json_change(chance, members[member]), chance.choice(["html", "docx", "pdf"])

    def attempt(case):
        member, place, value, suffix = case
        rewrite(shutil.copy(EVERYTHING, path), member, lambda stored: put(stored, place, value))
        try:
            document = open_project(path).document
        except UnreadableProject as refusal:
            if not refusal.rescued:
                raise
            document = refusal.rescued.document
        blocks = blocks_touched(document, original)
        if "figure_styles" in place:
            # A reader's report leaves out a plot that is also a panel.
            document = replace(document, report=replace(document.report, everything=True))
        used = {each for block in blocks for each in block.model_ids}
        models = tuple(spec for spec in document.models if spec.id in used)
        if "steps" in place and document.steps and document.source:
            export(replace(document, blocks=(), models=()), tmp_path, ["R"])
            reloaded(document, document.steps[0].table, document.source.options)
        else:
            export(replace(document, blocks=blocks, models=models), tmp_path, ["txt", "R", suffix])

    fuzz(10, make, attempt)


def test_awkward_names_stay_text_in_every_report_and_in_r(tmp_path):
    document = open_project(EVERYTHING).document
    for name in ("diet", "mouse"):
        levels = document.table[name].levels
        document = with_levels(document, name, dict(zip(levels, AWKWARD[2:], strict=False)))
    suffix = " ".join(AWKWARD)
    for name in document.table.names:
        document = with_variable_renamed(document, name, f"{name} {suffix}")
    document = replace(document, models=tuple(replace(m, name=f"{m.name} {suffix}") for m in document.models))
    export(document, tmp_path, ["html"])
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "<b>x</b>" not in page and "&lt;b&gt;x&lt;/b&gt;&amp;" in page
    ((errors, printed),) = run_scripts([document], tmp_path)
    assert not errors
    assert {each.block.id for each in printed} >= {b.id for b in document.blocks if b.analysis == "summary"}
