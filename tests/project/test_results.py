"""Fits and results are used again whenever they can be, and never when they would differ."""

import gc
import os
import threading
import weakref
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields, is_dataclass, replace

import numpy as np
import pytest

from regdesk.data.column import Column, Kind
from regdesk.data.convention import Convention
from regdesk.data.reads import Reads
from regdesk.formula.deparse import r_name
from regdesk.formula.spec import ModelSpec
from regdesk.models import cache
from regdesk.project.document import Document
from regdesk.project.edits import cells, rows, variables
from regdesk.project.results import compute_block, context_for, request_of
from regdesk.results.digits import Digits
from regdesk.results.result import Field
from regdesk.support.errors import UserError
from regdesk.support.sharing import cached_property
from tests.helpers.models import table_of
from tests.helpers.random_edits import EDITS, TEXTS, edited
from tests.helpers.random_projects import random_project


class Follower:
    """Recomputes only what is no longer current, as the window does."""

    def __init__(self, document):
        self.context, self.computed = None, {}
        self.follow(document)

    def follow(self, document):
        """Returns the blocks that were kept."""
        self.document, self.context, kept = document, context_for(document, self.context), []
        for block in document.blocks:
            old = self.computed.get(block.id)
            if old and old.request == request_of(document, block) and old.reads.hold_for(document.table):
                kept.append(block)
            else:
                self.computed[block.id] = compute_block(document, block, self.context)
        return kept


def exactly(value):
    """Every word and number of a result, down to the points of its plots."""
    if isinstance(value, Field) and value.rounded:
        return [exactly(replace(value, rounded=None)), value.rounded(Digits(3))]
    if is_dataclass(value):
        return {each.name: exactly(getattr(value, each.name)) for each in fields(value)}
    if isinstance(value, dict):
        return exactly(list(value.items()))
    if isinstance(value, np.ndarray):
        return repr(value.tolist())
    return (
        [*map(exactly, value)] if isinstance(value, Sequence) and not isinstance(value, str) else repr(value)
    )


def assert_as_fresh(follower, why=None):
    document = follower.document
    fresh = context_for(document)
    for block in document.blocks:
        expected = exactly(compute_block(document, block, fresh).result)
        assert exactly(follower.computed[block.id].result) == expected, (block.analysis, why)


def typed(document, name, text, row=0):
    place = document.table.names.index(name)
    return cells.with_cells_entered(document, np.array([row]), place, [[text]], Convention())


def with_column(document, column):
    return rows.with_table(document, document.table.with_column(column))


@pytest.fixture
def fits(monkeypatch):
    """The formula of each fit that the cache makes."""
    made, fit = [], cache.fit_model
    monkeypatch.setattr(cache, "fit_model", lambda table, spec: made.append(spec.formula) or fit(table, spec))
    return made


@pytest.fixture
def document():
    a, b, unused, y = np.random.default_rng(1).normal(size=(4, 40))
    table = table_of(y=y, a=a + 5, b=b, unused=unused)
    table = table.with_column(Column.of_text("who", [f"p{n}" for n in range(40)], Kind.IDENTIFIER))
    return Document(table).with_new_model(ModelSpec("y ~ a")).with_new_model(ModelSpec("y ~ b", "M2"))


def test_a_new_name_level_or_copy_refits_nothing(document, fits):
    follower, first = Follower(document), document.models[0]
    follower.follow(document.with_model(replace(first, name="best", level=0.8)).with_new_model(first))
    assert fits == ["y ~ a", "y ~ b"]
    assert_as_fresh(follower)


def test_a_previewed_model_is_not_fitted_again(document, fits):
    context = context_for(document)
    context.fit(spec := ModelSpec("y ~ a + b", "M3"))
    assert context_for(document.with_new_model(spec), context).model(3).spec.id == 3
    assert fits == ["y ~ a + b"]


@pytest.mark.parametrize(
    ("name", "refitted"), [("unused", []), ("who", []), ("b", ["y ~ b"]), ("y", ["y ~ a", "y ~ b"])]
)
def test_a_cell_edit_refits_only_the_models_that_use_it(document, fits, name, refitted):
    follower = Follower(document)
    follower.follow(typed(document, name, "1.5"))
    assert fits[2:] == refitted
    assert_as_fresh(follower)


def test_a_cell_edit_recomputes_only_the_results_that_depend_on_it(document):
    document = document.with_new_block("check-up", {"model": 1})
    document = document.with_new_block("describe", {"variables": ["a"]})
    follower = Follower(document)
    assert follower.follow(typed(document, "unused", "1.5")) == list(document.blocks)
    kept = follower.follow(typed(follower.document, "b", "1.5"))
    assert kept == [block for block in document.blocks if block.model_ids != [2]]


@pytest.mark.parametrize("role", ["groups", "antilog"])
def test_the_summary_follows_a_variable_outside_the_model_that_comes_to_matter(document, role):
    y, groups = document.table["y"].data, np.arange(40) % 8
    document = with_column(document, Column.numeric("a", a := np.sin(groups)))
    document = with_column(document, Column.numeric("y", y + 9 * a + 5 * np.cos(groups)))
    follower = Follower(document)
    assert "unused" not in str(exactly(follower.computed[1].result))
    follower.follow(
        with_column(document, Column.numeric("unused", groups if role == "groups" else np.exp(a)))
    )
    assert "unused" in str(exactly(follower.computed[1].result))


def test_a_dot_takes_in_a_new_variable_and_other_formulas_do_not(document, fits):
    follower = Follower(document.with_new_model(ModelSpec("y ~ .", "M3")))
    follower.follow(with_column(follower.document, Column.numeric("square", np.arange(40) ** 2)))
    assert fits[3:] == ["y ~ ."]
    assert "square" in follower.context.model(3).schema.names


def test_a_refusal_lasts_only_as_long_as_its_cause(document):
    follower = Follower(document.with_new_model(ModelSpec("y ~ later", "M3")))
    assert "no variable called “later”" in str(follower.computed[5].error)
    follower.follow(variables.with_computed(follower.document, "later", "a^2"))
    assert follower.computed[5].error is None


def test_one_fit_does_not_wait_for_another(document, monkeypatch):
    both, fit = threading.Barrier(2, timeout=30), cache.fit_model
    monkeypatch.setattr(cache, "fit_model", lambda *given: (both.wait(), fit(*given))[1])
    with ThreadPoolExecutor(2) as threads:
        models = threads.map(context_for(document).fit, document.models)
        assert [model.name for model in models] == ["M1", "M2"]


def test_old_tables_and_previews_do_not_pile_up(document, fits):
    follower, tables, previews = Follower(document), [], []
    for number in range(2, 9):
        follower.follow(typed(follower.document, "unused", f"{number}.5"))
        tables.append(weakref.ref(follower.document.table))
        previews.append(weakref.ref(follower.context.fit(ModelSpec(f"y ~ I(a^{number})")).frame))
    gc.collect()
    assert [sum(each() is not None for each in held) for held in (tables, previews)] == [1, cache.SPARE_FITS]
    assert [follower.context.model(1).name, fits.count("y ~ a")] == ["M1", 1]


@pytest.mark.parametrize("seed", range(4))
def test_what_a_model_remembers_comes_from_the_columns_of_its_fit(seed):
    """Or it would be out of date when the model is carried over to an edited table."""
    document = random_project(seed)
    table, spec, of_fit, of_properties = document.table, document.models[-1], Reads(), Reads()
    with table.read_into(of_fit):
        model = cache.fit_model(table, spec)
    with table.read_into(of_properties):
        for name in dir(type(model)):
            if isinstance(getattr(type(model), name), cached_property):
                getattr(model, name)
    others = [table.with_column(replace(column)) for column in table.columns]
    unaffected = [other for other in others if of_fit.hold_for(other)]
    assert unaffected and all(map(of_properties.hold_for, unaffected))


def edited_at_random(document, kind, random):
    table, number = document.table, int(random.integers(60))
    column, spec = table.columns[number % len(table.columns)], document.models[number % len(document.models)]
    plain = replace(column, kind=Kind.NUMERIC, levels=(), value_labels={}, as_scores=False, expression="")
    match kind:
        case "cell":
            return typed(document, column.name, column.text(number // 2), number % table.row_count)
        # The summary looks for these two among the variables that are not in the model.
        case "groups":
            blurred = np.nan_to_num(table.columns[0].data) + random.normal(0, 2, table.row_count)
            return with_column(document, replace(plain, values=np.argsort(np.argsort(blurred)) // 5.0))
        case "antilog":
            return with_column(document, replace(plain, values=np.exp(table.columns[1].data.clip(-9, 9))))
        case "labels":
            names = [f"{number}-{row}" for row in range(table.row_count)]
            return with_column(document, Column.of_text("who", names, Kind.IDENTIFIER))
        case "frequencies":
            counts = Column.numeric("times", random.integers(0, 3, table.row_count))
            return rows.with_table(document, table.with_column(counts).counted_by("times"))
        case "declared weight":
            return with_column(document, replace(column, declared_weight=not column.declared_weight))
        case "levels":
            return variables.with_levels(document, column.name, dict.fromkeys(column.levels[:1], "other"))
        case "reorder":
            return rows.with_table(document, replace(table, columns=table.columns[::-1]))
        case "rename data":
            return replace(document, table=replace(table, name=f"data{number}"))
        case "rename model":
            return document.with_model(replace(spec, name=f"model{number}", level=0.8))
        case "errors":
            return document.with_model(replace(spec, se="HC2", cluster=None))
        case "dot":
            return document.with_model(replace(spec, formula=f"{r_name(table.names[0])} ~ ."))
    return edited(document, kind, number, TEXTS[random.integers(len(TEXTS))])


KINDS = [*EDITS, *["cell"] * 4, "groups", "antilog", "labels", "frequencies", "declared weight", "levels"]
KINDS += ["reorder", "rename data", "rename model", "errors", "dot", "undo"]


@pytest.mark.parametrize("seed", range(int(os.environ.get("REGDESK_EDITS", 3))))
def test_results_after_random_edits_are_those_of_a_fresh_start(seed):
    random, document = np.random.default_rng(seed), random_project(seed)
    # A third of the analyses, in turn, and always the two that look beyond their model.
    chosen = [b for b in document.blocks if b.id % 3 == seed % 3 or b.analysis in ("summary", "check-up")]
    chosen = [replace(b, options={**b.options, "reps": 100}) if "reps" in b.options else b for b in chosen]
    follower, before = Follower(document := replace(document, blocks=tuple(chosen))), document
    kept = 0
    for kind in random.permutation(KINDS):
        try:
            after = before if kind == "undo" else edited_at_random(document, kind, random)
        except UserError:
            continue
        kept += len(follower.follow(after))
        assert_as_fresh(follower, kind)
        # An edit that leaves every result a refusal would make the later ones trivial.
        if sum(follower.computed[block.id].error is None for block in after.blocks) > len(chosen) / 2:
            before, document = document, after
    assert kept
