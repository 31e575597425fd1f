"""Projects whose reports are tested, and those reports as text."""

from dataclasses import replace

import numpy as np

from regdesk.formula.spec import ModelSpec
from regdesk.project.derived import refreshed
from regdesk.project.document import Document, Filter
from regdesk.project.edits.recipes import Scale
from regdesk.project.exports import compose_report, current_results
from regdesk.project.hierarchy import with_steps
from regdesk.project.results import context_for
from regdesk.report.items import Style
from regdesk.report.plain_text import items_text
from tests.helpers.models import table_of

APA = Style(publication=True)


def survey():
    """250 rows. The first 20 are under age, the next 4 give no age, and rows 41 to 46 lack `support`."""
    random, n = np.random.default_rng(3), 250
    age, support, trait = random.integers(18, 60, n).astype(float), *random.normal(3, 1, (2, n))
    age[:20], age[20:24] = 17, np.nan
    q1, q2, q3 = np.clip(np.rint(trait + random.normal(0, 0.7, (3, n))), 1, 5)
    wellbeing = 30 - 2 * trait + 2 * support + 1.2 * (trait - 3) * (support - 3) + random.normal(0, 4, n)
    support[40:46] = np.nan
    gender = random.choice(["female", "male"], n).tolist()
    table = table_of(age=age, gender=gender, support=support, q1=q1, q2=6 - q2, q3=q3, wellbeing=wellbeing)
    scale = Scale(("q1", "q2", "q3"), ("q2",), (1, 5), 2).expression(table)
    columns = (*table.columns, replace(table["q1"], name="stress", expression=scale))
    labelled = (replace(each, label=each.name.capitalize()) for each in columns)
    table = replace(table, columns=tuple(labelled))
    return refreshed(Document(table, filters=(Filter("age >= 18"),), excluded_ids=frozenset({0, 99, 149})))


def moderation(**settings):
    """A hierarchical regression in three steps, and its interaction plot."""
    first = "wellbeing ~ age + gender"
    stress, support = (f"scale({name}, scale = FALSE)" for name in ("stress", "support"))
    last = ModelSpec(f"{first} + {stress} * {support}", **settings)
    document = with_steps(survey(), last, [first, f"{first} + {stress} + {support}"], None)
    return document.with_new_block("interaction-plot", {"model": document.models[-1].id})


def items_of(document, style=APA):
    context = context_for(document)
    return list(compose_report(document, current_results(document, context), context, style))


def text_of(document, style=APA):
    """On one line."""
    return " ".join(items_text(items_of(document, style)).split())
