"""Results as a paper has them: sentences, then tables and figures with their notes. Nothing teaches."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from regdesk.report.items import Composer, Exhibit, Item, Voice, Words
from regdesk.report.publication import plain
from regdesk.results.heads import Head, Runs
from regdesk.results.result import Layout, Note, Part, Reading, ResultTable, Sentence


class ReaderComposer(Composer):
    def _body(self, parts: Sequence[Part], series: str) -> Iterator[Item]:
        exhibits: list[Exhibit] = []
        notes: list[tuple[int, Note]] = []
        """Each with how many exhibits come before it."""
        tables: dict[str, int] = {}
        """By name, their places among the exhibits, from 1."""
        below: dict[int, list[str]] = {}
        """By place, what an exhibit cannot be read without."""
        sentences: list[Runs] = []
        cautions: list[str] = []
        has_table = any(isinstance(part, ResultTable) for part in parts)
        has_words = self.style.words and any(isinstance(part, Sentence) and part.name == "" for part in parts)
        for part in _main_table_first(parts):
            match part:
                case Note(warns=True):
                    cautions.append(part.for_readers)
                case Reading(text, warns=True):
                    cautions.append(part.published or text)
                case Reading(published=str(text)):
                    sentences += [((text, False),)] * self.style.words
                case Note():
                    notes.append((len(exhibits), part))
                case Sentence(runs, coda=coda):
                    runs = (*runs[:-1], (".", False)) if coda in self.said else runs
                    sentences += [part.brief if part.brief and has_table else runs] * self.style.words
                case ResultTable() if part.layout is not Layout.HIDDEN and part.shown:
                    table = replace(part, note=part.brief_note) if part.brief_note and has_words else part
                    exhibit = self._item(_with_intervals(table), series)
                    exhibits += [exhibit] if isinstance(exhibit, Exhibit) else []
                    tables.setdefault(part.name, len(exhibits))
                case _ if not isinstance(part, Reading):
                    item = self._item(part, series)
                    if isinstance(item, Exhibit):
                        exhibits.append(item)
                    elif isinstance(item, Words):
                        below.setdefault(len(exhibits) + 1, []).append(
                            plain(item.runs).removesuffix(".") + "."
                        )
        if sentences:
            yield Words(tuple(run for runs in sentences for run in ((" ", False), *runs))[1:], Voice.REMARK)
        if any(cautions):
            yield _led("Caution.", cautions)
        for before, note in notes:
            named = (tables[name] for name in (*note.about, note.under) if name in tables)
            # Notes before or after all the exhibits are about the whole result, so they go with the first.
            place = next(named, before if 0 < before < len(exhibits) else 1)
            below.setdefault(place, []).append(note.for_readers)
        below.setdefault(1, []).extend(below.pop(len(exhibits) + 1, []) if exhibits else [])
        for place, each in enumerate(exhibits, 1):
            yield _with_notes(each, below.get(place, []))
        if not exhibits and any(below[1]):
            yield _led("Note.", below[1])


def _main_table_first(parts: Sequence[Part]) -> list[Part]:
    """R prints a mixed model's variances before its coefficients."""
    tables = [part for part in parts if isinstance(part, ResultTable)]
    main = next((table for table in tables if table.layout is Layout.PAPER), None)
    if main is None:
        return list(parts)
    rest = [part for part in parts if part is not main]
    rest.insert(parts.index(tables[0]), main)
    return rest


def _with_intervals(table: ResultTable) -> ResultTable:
    """The two ends share a column, as in the regression table, unless the user has set them apart."""
    fields = list(table.fields)
    for place, (low, high) in enumerate(pairwise(table.fields)):
        if not (isinstance(low.heading, Head) and isinstance(high.heading, Head)):
            continue
        is_alike = low.heading.interval == high.heading.interval and low.digits == high.digits
        if low.heading.interval and is_alike and not (low.hidden or high.hidden or fields[place].hidden):
            fields[place] = replace(low, heading=low.heading.interval, upper=high.values)
            fields[place + 1] = replace(high, hidden=True)
    return replace(table, fields=tuple(fields))


def _joined(texts: Sequence[str]) -> str:
    return " ".join(filter(None, dict.fromkeys(texts)))


def _led(lead: str, texts: Sequence[str]) -> Words:
    return Words(((lead, True), (f" {_joined(texts)}", False)), Voice.REMARK)


def _with_notes(exhibit: Exhibit, texts: Sequence[str]) -> Exhibit:
    if not any(texts):
        return exhibit
    return replace(exhibit, note=(*exhibit.note, (" " * bool(exhibit.note) + _joined(texts), False)))
