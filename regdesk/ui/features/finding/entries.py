"""Everything that the search box can find. `resources/search.toml` adds the words that people use."""

import re
import tomllib
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

from regdesk.analyses.analysis import Analysis, catalogue
from regdesk.formula.spec import ModelSpec
from regdesk.models.curves.gallery import GALLERY
from regdesk.models.kinds import kinds
from regdesk.support.bundled import RESOURCES
from regdesk.support.phrases import capitalised
from regdesk.support.records import dataclass
from regdesk.ui.features.analysing.analysis_form import open_form
from regdesk.ui.features.builder.guided import GuidedBuilder
from regdesk.ui.features.finding.matching import Index, Wording, keywords
from regdesk.ui.shell.commands import Command
from regdesk.ui.shell.workbench import Workbench
from regdesk.ui.widgets.manual import searched_sections, show_manual

SEARCH = "search"
_BUILDER = "Model ▸ New model"
_HELP_WEIGHT = 0.7
_UNREADY_WEIGHT = 0.99
"""Just enough to settle a tie: “odds ratios” are plotted if there is a model, and else need one."""
_MOST_NEAR, _MOST_MENTIONS, _SHORTEST_MENTION = 6, 4, 3


@dataclass(frozen=True)
class Need:
    text: str
    command: str = ""
    """One that takes the first step."""


_DATA = Need("Needs data. Press Enter to open a file.", "open")
_MODEL = Need("Needs a model. Press Enter to build one.", "new-model")


@dataclass(frozen=True)
class Entry:
    name: str
    title: str
    place: str
    """Where it is found without searching."""
    description: str
    run: Callable[[], object] | None
    """None for what regdesk does not do."""
    need: Need | None = None
    weight: float = 1


@cache
def vocabulary() -> dict[str, Any]:
    return tomllib.loads((RESOURCES / "search.toml").read_text(encoding="utf-8"))


class Finder:
    """For the window as it stands now."""

    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self.entries = [*_models(bench), *_commands(bench), *_absences(), *_headings(bench)]
        words = vocabulary()["words"]
        self._index = Index(
            [
                Wording(
                    [each.title, *words.get(each.name, "").split(",")],
                    each.description if each.run else "",
                    each.weight * (_UNREADY_WEIGHT if each.need and each.name.startswith("analysis-") else 1),
                )
                for each in self.entries
            ],
            vocabulary()["synonyms"],
        )

    def find(self, query: str) -> list[Entry]:
        found = [self.entries[place] for place in self._index.ranked(query)]
        if found and not found[0].run:
            # Whatever else shares a word with it would seem to be a way of doing it.
            return found[:1]
        both = (*found, *self._mentions(query))
        return list({(each.name, each.place): each for each in both if each.run}.values())

    def nearest(self, query: str) -> list[Entry]:
        """For where nothing is found: what answers to some of the words."""
        near = (self.entries[place] for place in self._index.ranked(query, loosely=True))
        return [each for each in near if each.run][:_MOST_NEAR]

    def _mentions(self, query: str) -> list[Entry]:
        """The sections of the manual that have all its words in one line of their text."""
        words = keywords(query)
        if len("".join(words)) < _SHORTEST_MENTION:
            return []
        patterns = [re.compile(rf"\b{word.removesuffix('s')}s?\b") for word in words]
        counts = [
            (count, page, heading)
            for page, heading, text in searched_sections()
            if (
                count := sum(
                    words[0][:-1] in line and all(pattern.search(line) for pattern in patterns)
                    for line in text.casefold().splitlines()
                )
            )
        ]
        most = sorted(counts, key=lambda each: -each[0])[:_MOST_MENTIONS]
        return [_section(self._bench, page, heading) for _, page, heading in most]


def _models(bench: Workbench) -> Iterator[Entry]:
    need = None if bench.session.table.columns else _DATA

    def entry(name: str, title: str, description: str, start: ModelSpec, hint: str = "") -> Entry:
        return Entry(
            name, title, _BUILDER, description, lambda: GuidedBuilder(bench, start, hint).open(), need
        )

    for kind in kinds().values():
        title, start = f"{capitalised(kind.title_with(None))} regression", ModelSpec("", kind=kind.name)
        yield entry(f"kind-{kind.name}", title, f"For an outcome that is {kind.made_for}.", start)
    for name, way in vocabulary()["build"].items():
        start = ModelSpec("", **way.get("settings", {}))
        yield entry(f"build-{name}", way["title"], way["hint"], start, way["hint"])
    for curve in GALLERY.values():
        start = ModelSpec("", curve=curve.name)
        yield entry(f"curve-{curve.name}", f"{curve.title} curve", f"y = {curve.equation}", start)


def _commands(bench: Workbench) -> Iterator[Entry]:
    bench.commands.refresh()
    for command, action in bench.commands:
        name = command.name.removeprefix("analysis-")
        # The Model menu repeats two analyses, for the toolbar.
        if command.name == SEARCH or (command.name == name and f"analysis-{name}" in bench.commands):
            continue
        title = re.sub(r"&(.)", r"\1", action.text()).partition("\t")[0].removesuffix("…")
        keys = action.shortcut().toString(action.shortcut().SequenceFormat.NativeText)
        place = "   ".join(filter(None, [command.menu.replace("/", " ▸ "), keys]))
        need = None if action.isEnabled() else _need_of(bench, command)
        yield Entry(command.name, title, place, command.tip, action.trigger, need)
    for analysis in catalogue().values():
        name = f"analysis-{analysis.name}"
        if analysis.needs_model and not (name in bench.commands or analysis.name in bench.commands):
            run, need = partial(open_form, bench, analysis.name), _model_need(bench, analysis)
            yield Entry(name, analysis.title, "", analysis.description, run, need)


def _stated_need(name: str) -> str:
    return next((text for text, names in vocabulary()["needs"].items() if name in names.split()), "")


def _model_need(bench: Workbench, analysis: Analysis) -> Need | None:
    if not bench.has_data():
        return _DATA
    stated = _stated_need(analysis.needs.__name__)
    if bench.session.model is None:
        return Need(f"{stated} Press Enter to build one.", _MODEL.command) if stated else _MODEL
    refusal = analysis.refusal(bench.session.model)
    return Need(stated or refusal) if refusal else None


def _need_of(bench: Workbench, command: Command) -> Need:
    analysis = catalogue().get(command.name.removeprefix("analysis-"))
    if analysis and analysis.needs_model and (need := _model_need(bench, analysis)):
        return need
    if not bench.session.table.columns:
        return _DATA
    if command.enabled == bench.has_model:
        return _MODEL
    return Need(_stated_need(command.name) or "It has nothing to work on just now.")


def _absences() -> Iterator[Entry]:
    for name, absent in vocabulary()["absent"].items():
        yield Entry(f"absent-{name}", absent["title"], "", absent.get("instead", ""), None)


def _section(bench: Workbench, page: Path, heading: str) -> Entry:
    chapter = next(title for each, title, _ in searched_sections() if each == page)
    place = "Manual" if chapter == heading else f"Manual ▸ {chapter}"
    run = partial(show_manual, bench.window, heading, page)
    return Entry(f"help-{heading}", heading.replace("`", ""), place, "", run, weight=_HELP_WEIGHT)


def _headings(bench: Workbench) -> Iterator[Entry]:
    return (_section(bench, page, heading) for page, heading, _ in searched_sections())
