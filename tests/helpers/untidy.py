"""Random clean tables, and the same tables as people leave them."""

import csv
import io
import random
import statistics
from dataclasses import dataclass

NAMES = [
    "x",
    "y",
    "dose",
    "mass (g)",
    "Total",
    "mean",
    "n",
    "age",
    "score",
    "Größe",
    "pH",
    "time",
    "max",
    "Q1",
]
LABELS = [
    *("Total", "Max", "Min", "SD", "Mean", "Average", "Sum", "N", "Summe", "Итого", "Brite", "Brite Total"),
    *("Note", "Source: well", "#1", "# two", "* star", "kg", "cm", "ND", "control", "Low", "High", "Ann"),
    *("Bob", "New York", "a", "b", "Response", "one of the longer labels here", "Größe", "x", "new", "%"),
]
PLAIN_LABELS = ["North", "South", "East", "West", "control", "treated", "Low", "High"]


@dataclass
class Clean:
    names: list[str]
    rows: list[list]
    """Text, numbers, and "" for a gap."""
    labelled: bool


def clean_table(rng: random.Random, labels=LABELS, fewest=1, gaps=True) -> Clean:
    count, width = rng.choice([rng.randint(fewest, 6), rng.randint(5, 45)]), rng.randint(1, 4)
    columns = []
    for _ in range(width):
        top, places = rng.choice([(5, 0), (9, 1), (100, 0), (100, 2), (3000, 0), (1, 4)])
        columns.append([float(round(rng.uniform(0, top), places)) for _ in range(count)])
    if labelled := rng.random() < 0.75:
        style, some = rng.randrange(3), rng.sample(labels, 3)
        columns.insert(
            0, [[f"P{at + 1}", rng.choice(some), rng.choice(labels)][style] for at in range(count)]
        )
    rows = [list(row) for row in zip(*columns, strict=True)]
    for row in rows if gaps and width > 1 and rng.random() < 0.3 else ():
        if rng.random() < 0.2:
            row[rng.randrange(labelled, len(row))] = ""
    names = rng.sample(NAMES, width)
    return Clean(["group", *names] if labelled else names, rows, labelled)


def _summary(clean, rows, label, statistic):
    columns = [
        [cell for cell in column if cell != ""] for column in list(zip(*rows, strict=True))[clean.labelled :]
    ]
    return [label] * clean.labelled + [round(statistic(each), 4) if len(each) > 1 else "" for each in columns]


def untidy(rng: random.Random, clean: Clean, kinds) -> list[list]:
    """Subtotals also sort the clean table's labels into groups."""
    body, width = list(clean.rows), len(clean.names)
    if "subtotals" in kinds and clean.labelled:
        word = rng.choice(["Subtotal", "{} Total", "Total {}", "Zwischensumme", "Mean", "{} Average", ""])
        statistic = statistics.mean if word in ("Mean", "{} Average") else sum
        half, body = len(clean.rows) // 2, []
        for name, rows in (("North", clean.rows[:half]), ("South", clean.rows[half:])):
            for row in rows:
                row[0] = name
            body += [*rows, _summary(clean, rows, word.format(name), statistic)]
    if "blank lines" in kinds:
        body.insert(rng.randrange(len(body)), [])
    if "repeated header" in kinds and width > 1:
        at = rng.randrange(1, len(body))
        body[at:at] = [[], clean.names][rng.randrange(2) :]
    if "remarks" in kinds and width > 1:
        body.insert(rng.randrange(len(body)), ["# recalibrated"])
    if "totals" in kinds:
        body += [[]] * rng.randrange(2)
        if clean.labelled and rng.random() < 0.4:
            body += [_summary(clean, clean.rows, "Mean", statistics.mean)]
            body += [_summary(clean, clean.rows, "SD", statistics.stdev)]
        else:
            body += [_summary(clean, clean.rows, rng.choice(["Total", "Gesamt", "合計", "Alles", ""]), sum)]
    if "second table" in kinds and width > 1:
        other = clean_table(rng, PLAIN_LABELS, fewest=3, gaps=False)
        while len(other.names) < 2:
            other = clean_table(rng, PLAIN_LABELS, fewest=3, gaps=False)
        body += [[], *[["Second run"]] * rng.randrange(2), [f"{name} b" for name in other.names], *other.rows]
    if "footnotes" in kinds and width > 1:
        body += [[]] * rng.randrange(2) + [[rng.choice(["Source: field notes", "* measured twice"])]]
    head = [clean.names]
    if "units" in kinds:
        units = [rng.choice(["kg", "mg/L", "(cm)", "°C", "%", "furlongs"]) for _ in clean.names]
        head.append(["", *units[1:]] if clean.labelled else units)
    if "titles" in kinds:
        titles = [[["Growth trial"], []], [["Growth trial"], ["Exported:", "2024-03-15"], []]]
        head = rng.choice(titles + [[["Growth trial"]], [["Trial 4", "greenhouse B"]]] * (width > 1)) + head
    return head + body


def as_text(rows, separator=",", padded=False) -> str:
    width = max(map(len, rows)) * padded
    spelled = [[f"{cell:.15g}" if isinstance(cell, float) else cell for cell in row] for row in rows]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator="\n")
    writer.writerows(row + [""] * (width - len(row)) if width > 1 else row for row in spelled)
    return text.getvalue()
