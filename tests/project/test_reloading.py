from dataclasses import replace

import numpy as np

from regdesk.data.cells import Convention
from regdesk.data.column import Kind
from regdesk.data.readers import read_text
from regdesk.data.readers.options import ImportOptions
from regdesk.project.document import Document, Filter, Source
from regdesk.project.edits import cells, rows, variables
from regdesk.project.edits.reloading import reloaded
from regdesk.project.edits.variables import Level, Settings
from tests.helpers.models import table_of

OPTIONS, USUAL = ImportOptions(), Convention()
FILE = {"x": [1, 2, -99, 4], "g": ["lo", "hi", "low", "hi"], "dose": [10, 20, 10, 20]}


def opened():
    return Document(table_of(**FILE), Source("d.csv", OPTIONS))


def cells_of(table, name):
    return [table[name].text(row) for row in range(table.row_count)]


def prepared():
    levels = (Level("lo", "Low"), Level("low", "Low"), Level("hi", "High"))
    document = variables.with_settings(opened(), "g", Settings("arm", "Arm", Kind.CATEGORICAL, levels), USUAL)
    document = variables.with_settings(document, "x", Settings("x", "", Kind.NUMERIC, (), "-99"), USUAL)
    document = variables.with_settings(document, "dose", Settings("dose", "", Kind.CATEGORICAL), USUAL)
    document = variables.with_computed(document, "twice", "2 * x")
    document = cells.with_cells_entered(document, np.arange(4), 4, [["11", "12", "13", "14"]], USUAL)
    return rows.with_rows_excluded(rows.with_filters(document, [Filter("twice < 9")]), np.array([1]))


def test_an_unchanged_file_changes_nothing():
    document = prepared()
    plan = reloaded(document, table_of(**FILE), OPTIONS)
    assert plan.document is document and not plan.losses


def test_settings_exclusions_and_own_columns_follow_their_rows():
    fresh = table_of(
        x=[5, 4, -99, 2, 1], g=["lo", "hi", "low", "hi", "lo"], dose=[5, 20, 10, 20, 10], z=[0] * 5
    )
    plan = reloaded(prepared(), fresh, OPTIONS)
    table = plan.document.table
    assert (table.names, plan.losses) == (["x", "arm", "dose", "twice", "var5", "z"], ())
    assert (table["arm"].levels, table["arm"].label, table["dose"].levels) == (
        ("Low", "High"),
        "Arm",
        ("5", "10", "20"),
    )
    assert cells_of(table, "twice") == ["10", "8", "", "4", "2"]
    assert cells_of(table, "var5") == ["", "14", "13", "12", "11"]
    assert table.included().tolist() == [False, True, False, False, True]


def test_whatever_would_be_lost_or_guessed_is_said_first():
    edited = cells.with_cells_entered(opened(), np.array([0]), 0, [["7"]], USUAL)
    assert "cells or rows of x give way" in reloaded(edited, table_of(**FILE), OPTIONS).losses[0]
    assert reloaded(rows.without_rows(opened(), np.array([0])), table_of(**FILE), OPTIONS).losses
    shorter = table_of(**{name: values[2:] for name, values in FILE.items()})
    assert "lose their values of var5 and exclusion" in reloaded(prepared(), shorter, OPTIONS).losses[0]
    mended = reloaded(prepared(), table_of(**{**FILE, "x": [1, 3, -99, 4]}), OPTIONS)
    assert mended.document.excluded_ids == {1} and "told only by their place" in mended.losses[0]


def test_missing_codes_that_the_file_has_gained_are_taken_and_reported():
    fresh = table_of(**FILE)
    plan = reloaded(opened(), fresh.with_column(replace(fresh["x"], missing_codes=(-99.0,))), OPTIONS)
    assert plan.document.table["x"].missing_count == 1 and "missing codes in: x" in plan.notices[-1]


def test_a_type_chosen_in_the_import_settings_wins():
    options = ImportOptions(types=(("dose", "numeric"),))
    document = reloaded(prepared(), table_of(**FILE), options).document
    assert (document.table["dose"].kind, document.source.options) == (Kind.NUMERIC, options)


def test_grades_that_a_project_holds_as_categories_stay_so():
    text = "g,y\nLow,1\nHigh,2\nMedium,3\nLow,4\n"
    held = read_text(text, ImportOptions(types=(("g", "categorical"),))).table
    fresh = read_text(text + "High,5\n", OPTIONS).table
    assert fresh["g"].kind is Kind.ORDINAL
    grades = reloaded(Document(held, Source("d.csv", OPTIONS)), fresh, OPTIONS).document.table["g"]
    assert (grades.kind, grades.levels, len(grades)) == (Kind.CATEGORICAL, ("High", "Low", "Medium"), 5)
