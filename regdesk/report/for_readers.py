"""Results as a paper has them: sentences, then tables and figures with their notes. Nothing teaches."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from regdesk.report.items import Composer, Exhibit, Item, Voice, Words
from regdesk.report.publication import plain
from regdesk.results.heads import Runs
from regdesk.results.result import Layout, Note, Part, Reading, ResultTable, Sentence


class ReaderComposer(Composer):
    def _body(self, parts: Sequence[Part], series: str) -> Iterator[Item]:
        exhibits: list[Exhibit] = []
        notes: dict[int, list[str]] = {}
        """By how many exhibits come before them."""
        sentences: list[Runs] = []
        cautions: list[str] = []
        for part in _main_table_first(parts):
            match part:
                case Note(warns=True):
                    cautions.append(part.for_readers)
                case Reading(text, warns=True):
                    cautions.append(part.published or text)
                case Note():
                    notes.setdefault(len(exhibits), []).append(part.for_readers)
                case Sentence(runs, coda=coda):
                    runs = (*runs[:-1], (".", False)) if coda in self.said else runs
                    sentences += [runs] * self.style.words
                case _ if not isinstance(part, Reading):
                    item = self._item(part, series)
                    if isinstance(item, Exhibit):
                        exhibits.append(item)
                    elif isinstance(item, Words):
                        notes.setdefault(len(exhibits) + 1, []).append(plain(item.runs))
        if sentences:
            yield Words(tuple(run for runs in sentences for run in ((" ", False), *runs))[1:], Voice.REMARK)
        if any(cautions):
            yield _led("Caution.", cautions)
        # Notes before or after all the exhibits are about the whole result, so they go with the first.
        general = [text for place, texts in notes.items() if not 0 < place < len(exhibits) for text in texts]
        for place, exhibit in enumerate(exhibits, 1):
            own = notes.get(place, []) * (place < len(exhibits))
            yield _with_notes(exhibit, own + general * (place == 1))
        if not exhibits and any(general):
            yield _led("Note.", general)


def _main_table_first(parts: Sequence[Part]) -> list[Part]:
    """R prints a mixed model's variances before its coefficients."""
    tables = [part for part in parts if isinstance(part, ResultTable)]
    main = next((table for table in tables if table.layout is Layout.PAPER), None)
    if main is None:
        return list(parts)
    rest = [part for part in parts if part is not main]
    rest.insert(parts.index(tables[0]), main)
    return rest


def _joined(texts: Sequence[str]) -> str:
    return " ".join(filter(None, dict.fromkeys(texts)))


def _led(lead: str, texts: Sequence[str]) -> Words:
    return Words(((lead, True), (f" {_joined(texts)}", False)), Voice.REMARK)


def _with_notes(exhibit: Exhibit, texts: Sequence[str]) -> Exhibit:
    if not any(texts):
        return exhibit
    return replace(exhibit, note=(*exhibit.note, (" " * bool(exhibit.note) + _joined(texts), False)))
