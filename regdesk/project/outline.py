"""Which of a project's results go into its report, and where."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import field, replace
from itertools import pairwise

from regdesk.analyses.analysis import Place, catalogue
from regdesk.formula.spec import ModelSpec
from regdesk.formula.syntax import variable_names
from regdesk.models.cache import Context
from regdesk.project.document import Block, Document
from regdesk.project.panels import number_of, plots_in
from regdesk.project.report_settings import WHOLE, ReportSettings
from regdesk.project.results import request_of
from regdesk.report.items import Style, shown_parts
from regdesk.results.own_text import Heading, Remark, own_text
from regdesk.results.plots import Plot, PlotGrid
from regdesk.results.result import Layout, Note, Part, Result, ResultTable, Sentence
from regdesk.results.sameness import is_same, is_same_kind_of_plot
from regdesk.support.errors import UserError
from regdesk.support.phrases import listed
from regdesk.support.records import dataclass

_SUMMARY, _COMPARISON, _CORRELATIONS, _FIT_PLOT = "summary", "compare", "correlations", "fitted-curve"
_REGRESSION, _MODELS, _TERM = "table:regression", "table:models", "sentence:term"


@dataclass(eq=False)
class Entry:
    """A block, as a line of the outline."""

    block: Block
    result: Result
    """What it leaves out is in `hidden`, and it may have gained parts from other blocks."""
    exhibits: dict[str, str] = field(default_factory=dict)
    """By key, the titles of the tables and figures that can be ticked."""
    reason: str = ""
    """Why a reader does not need it."""
    in_appendix: bool = False

    @property
    def is_ticked(self) -> bool:
        return self.block.report_ticks.get(WHOLE, not self.reason)

    def shows(self, key: str) -> bool:
        return self.is_ticked and key in self.exhibits and not self.result.hidden.get(key)

    def set_hidden(self, hidden: Mapping[str, bool]) -> None:
        """Unless the user has said otherwise."""
        chosen = {key for key, look in self.block.presentation.parts.items() if look.hidden is not None}
        chosen.update(self.block.report_ticks)
        own = {key: is_hidden for key, is_hidden in hidden.items() if key not in chosen}
        self.result = replace(self.result, hidden={**self.result.hidden, **own})


def with_scope(document: Document, everything: bool) -> Document:
    """With the ticks that go with that choice, in place of the user's."""
    blocks = tuple(
        replace(block, report_ticks={}) if block.report_ticks else block for block in document.blocks
    )
    return replace(
        document, blocks=blocks, report=replace(document.report, everything=everything, methods=None)
    )


def with_tick(document: Document, block_id: int, key: str, ticked: bool) -> Document:
    block = document.block(block_id)
    return (
        document.with_block(replace(block, report_ticks={**block.report_ticks, key: ticked}))
        if block
        else document
    )


def with_choices_of(document: Document, draft: Document) -> Document:
    """Those of the export form. The same object where none has changed."""
    ticks = {block.id: block.report_ticks for block in draft.blocks}
    blocks = tuple(replace(block, report_ticks=ticks.get(block.id, {})) for block in document.blocks)
    is_same = (blocks, draft.report) == (document.blocks, document.report)
    return document if is_same else replace(document, blocks=blocks, report=draft.report)


def has_methods(settings: ReportSettings, style: Style) -> bool:
    return style.publication if settings.methods is None else settings.methods


def outline_of(document: Document, results: Sequence[Result], context: Context, style: Style) -> list[Entry]:
    """In the order of the report."""
    entries = [_entry(block, result, style) for block, result in zip(document.blocks, results, strict=True)]
    if not document.report.everything:
        _place(entries, document)
        hosts = _hosts(entries, context)
        _drop_repeats(entries, hosts, context)
        for entry in entries:
            _shorten(entry, entries, context)
        for entry in entries:
            entry.exhibits |= _exhibits(entry.result, style)
            _drop_twin_plots(entry)
        _drop_repeated_parts(entries)
        _hand_on(entries, hosts, context)
    for entry in entries:
        entry.exhibits = _told_apart(entry.exhibits)
    return sorted(entries, key=lambda entry: entry.in_appendix)


def _told_apart(titles: Mapping[str, str]) -> dict[str, str]:
    counts, seen, distinct = Counter(titles.values()), Counter[str](), {}
    for key, title in titles.items():
        seen[title] += 1
        distinct[key] = title + f", {seen[title]} of {counts[title]}" * (counts[title] > 1)
    return distinct


def _entry(block: Block, result: Result, style: Style) -> Entry:
    ticks = {key: not ticked for key, ticked in block.report_ticks.items()}
    # What is hidden in the output stays hidden, and is no line of the outline.
    ticks = {key: is_hidden for key, is_hidden in ticks.items() if not result.hidden.get(key)}
    ticked = replace(result, hidden={**result.hidden, **ticks})
    listing = replace(result, hidden={**result.hidden, **dict.fromkeys(ticks, False)})
    return Entry(block, ticked, _exhibits(listing, style))


def _exhibits(result: Result, style: Style) -> dict[str, str]:
    keys = result.keys
    return {
        keys[place]: part.title
        for place, part in shown_parts(result, style)
        if isinstance(part, Plot | PlotGrid)
        or (isinstance(part, ResultTable) and part.layout is not Layout.HIDDEN and part.shown)
    }


def _place(entries: Sequence[Entry], document: Document) -> None:
    """The user's notes go with the block above them, and a heading with those below it."""
    seen = set()
    for entry in entries:
        analysis, request = catalogue().get(entry.block.analysis), request_of(document, entry.block)
        place = analysis.place if analysis else Place.RESULTS
        entry.in_appendix = place is Place.APPENDIX
        if place is Place.LESSONS:
            entry.reason = "for learning"
        elif request in seen and not own_text(entry.result):
            entry.reason = "a repeat"
        if entry.is_ticked:
            seen.add(request)
    for above, entry in pairwise(entries):
        if isinstance(own_text(entry.result), Remark):
            entry.in_appendix = above.in_appendix
    below: list[Entry] = []
    for entry in reversed(entries):
        if not isinstance(own_text(entry.result), Heading):
            below += [entry] * (not own_text(entry.result))
            continue
        if below and all(each.in_appendix for each in below):
            start, stop = entries.index(entry), entries.index(below[0])
            for each in entries[start:stop]:
                each.in_appendix = True
        below = []


def _is_hierarchy(entry: Entry, context: Context) -> bool:
    numbers = [spec.hierarchy for spec in context.specs if spec.id in entry.block.model_ids]
    return (
        entry.block.analysis == _COMPARISON and len(numbers) > 1 and len(set(numbers)) == 1 and all(numbers)
    )


def _hosts(entries: Sequence[Entry], context: Context) -> dict[int, Entry]:
    """By model, the entry that has its coefficients."""
    hosts: dict[int, Entry] = {}
    steps = [each for each in entries if each.shows(_MODELS) and _is_hierarchy(each, context)]
    for entry in (*steps, *(each for each in entries if each.shows(_REGRESSION))):
        for model_id in entry.block.model_ids:
            hosts.setdefault(model_id, entry)
    return hosts


def _drop_repeats(entries: Sequence[Entry], hosts: Mapping[int, Entry], context: Context) -> None:
    for entry in entries:
        analysis, ids = catalogue().get(entry.block.analysis), entry.block.model_ids
        if analysis and len(ids) == 1 and (host := hosts.get(ids[0])) and host is not entry:
            if entry.block.analysis == _SUMMARY and host.block.analysis == _COMPARISON:
                entry.reason = "in the table of steps"
            with suppress(UserError):
                if analysis.repeats_summary and analysis.repeats_summary(context.model(ids[0])):
                    entry.reason = "in the regression table"


def _shorten(entry: Entry, entries: Sequence[Entry], context: Context) -> None:
    if not entry.is_ticked:
        return
    entry.set_hidden(dict.fromkeys(entry.result.details, True))
    if entry.block.analysis == _CORRELATIONS:
        from regdesk.analyses.exploring.correlations import about_outcome

        outcomes = [name for spec in context.specs for name in _outcome_names(spec, context)]
        entry.result = about_outcome(entry.result, entry.block.options.get("method", ""), outcomes)
    if entry.shows(_REGRESSION):
        entry.result = replace(entry.result, title=f"Model {context.spec(entry.block.model_ids[0]).name}")
    if entry.block.analysis == _SUMMARY and any(
        each.is_ticked and (each.block.analysis, each.block.model_ids) == (_FIT_PLOT, entry.block.model_ids)
        for each in entries
    ):
        entry.set_hidden({"figure:0": True})
    if entry.shows(_MODELS):
        summarised = {each.block.model_ids[0] for each in entries if each.shows(_REGRESSION)}
        if _is_hierarchy(entry, context):
            entry.set_hidden({"table:criteria": True})
            last = context.spec(entry.block.model_ids[-1])
            entry.result = replace(entry.result, title=f"Hierarchical regression ({last.name})")
        elif summarised.issuperset(entry.block.model_ids):
            tests = [f"table:{name}" for name in ("change", "anova", "fit") if name in entry.result.tables]
            entry.set_hidden({_MODELS: True, **dict.fromkeys(tests[:1], False)})
    for panel in entry.block.panels.panels if entry.block.panels else ():
        for source in (each for each in entries if each.block.id == panel.block_id):
            if (number := number_of(panel, source.result)) is not None:
                plot = plots_in(source.result)[number]
                parts = zip(source.result.keys, source.result.parts, strict=True)
                source.set_hidden({key: True for key, part in parts if part is plot})


def _outcome_names(spec: ModelSpec, context: Context) -> list[str]:
    with suppress(UserError):
        return list(variable_names(context.fit(spec).schema.variables[0].node))
    return []


def _drop_twin_plots(entry: Entry) -> None:
    """Several checks may point to one plot, each with its own marks. That of a concern stands for all."""
    block, result = entry.block, entry.result
    if not entry.in_appendix or block.figure_styles or block.figure_labels:
        return
    parts = dict(zip(result.keys, result.parts, strict=True))
    kept: list[Part] = []
    for key in sorted(entry.exhibits, key=lambda key: key in result.details):
        if any(is_same_kind_of_plot(parts[key], each) for each in kept):
            entry.set_hidden({key: True})
            if not entry.shows(key):
                del entry.exhibits[key]
        kept.append(parts[key])


def _drop_repeated_parts(entries: Sequence[Entry]) -> None:
    """Two analyses may make one table, plot or sentence. A block that the user ticked or restyled is kept."""
    shown: dict[tuple[int, ...], list[Part]] = {}
    for entry in sorted((each for each in entries if each.is_ticked), key=lambda each: each.in_appendix):
        block, result = entry.block, entry.result
        earlier = shown.setdefault(tuple(block.model_ids), [])
        own: list[Part] = []
        is_wanted = (
            block.report_ticks.get(WHOLE)
            or block.figure_styles
            or block.figure_labels
            or block.presentation.columns
        )
        repeats = set()
        for key, part in zip(result.keys, result.parts, strict=True):
            if entry.shows(key) or (isinstance(part, Sentence) and not result.hidden.get(key)):
                if any(is_same(part, each) for each in earlier) and not is_wanted:
                    repeats.add(key)
                else:
                    own.append(part)
        entry.set_hidden(dict.fromkeys(repeats, True))
        if (
            repeats
            and not own
            and not any(isinstance(part, Note) and part.warns and not part.fact for part in result.parts)
        ):
            entry.reason = "a repeat"
        earlier += own


def _hand_on(entries: Sequence[Entry], hosts: Mapping[int, Entry], context: Context) -> None:
    """A block that is left out still has its say on a model that is reported."""
    ticked = [entry for entry in entries if entry.is_ticked]
    for heir in ticked:
        gained: dict[Part, list[str]] = {}
        facts = []
        for entry in entries:
            if entry.is_ticked or len(ids := entry.block.model_ids) != 1:
                continue
            if heir is hosts.get(
                ids[0], next((each for each in ticked if ids[0] in each.block.model_ids), None)
            ):
                is_step = _is_hierarchy(heir, context) and entry.block.report_ticks.get(WHOLE) is None
                for part in _legacy(entry, is_step, is_last=ids[0] == heir.block.model_ids[-1]):
                    gained.setdefault(part, []).append(context.spec(ids[0]).name)
                    facts += [part.fact] if isinstance(part, Note) and part.fact else []
        count = len(heir.block.model_ids)
        own = [part for part in heir.result.parts if isinstance(part, Note)]
        parts = [_attributed(part, names, count) for part, names in gained.items() if part not in own]
        # One note may speak for several models, and then states the fact of each.
        covered = [Note("", fact=fact) for fact in facts]
        heir.result = replace(heir.result, parts=[*heir.result.parts, *parts, *covered])


def _legacy(entry: Entry, is_step: bool, is_last: bool) -> Iterator[Part]:
    is_summary, keys = entry.block.analysis == _SUMMARY, entry.result.keys
    for place, part in shown_parts(entry.result, Style(publication=True)):
        if isinstance(part, Note):
            if not part.about and (is_summary or (part.warns and part.fact)):
                yield part
        elif is_summary and is_step and keys[place] == _TERM:
            if is_last or entry.block.options.get("term"):
                yield part
        elif is_summary and is_step and is_last and keys[place] in entry.exhibits.keys() - {_REGRESSION}:
            yield part


def _attributed(part: Part, names: Sequence[str], model_count: int) -> Part:
    """Among several models, it must say of which it holds."""
    names = list(dict.fromkeys(names))
    if len(names) == model_count:
        return part
    match part:
        case Note() if part.for_readers:
            return replace(part, published=f"{listed(names)}: {part.for_readers}")
        case Sentence((_, *rest)):
            return replace(part, runs=((f"In {listed(names)}, ", False), *rest))
        case ResultTable():
            return replace(part, title=f"{part.title}, {listed(names)}")
    return part
