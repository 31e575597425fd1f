from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from regdesk.data.cells import Ambiguity, Convention
from regdesk.data.column import Column, Kind
from regdesk.data.edits.kinds import missing_codes_text, with_kind, with_missing_codes
from regdesk.data.edits.search import Query, next_match
from regdesk.data.table import Table
from regdesk.formula.spec import ModelSpec
from regdesk.models.kinds import fit_model
from regdesk.project.derived import refreshed
from regdesk.project.document import Document, Filter
from regdesk.project.edits import cells, expressions, rows, variables
from regdesk.project.edits.mentions import effects_of_deleting
from regdesk.project.edits.saved_values import QUANTITIES, with_saved_values
from regdesk.project.edits.variables import Level, Settings
from regdesk.project.history import History
from regdesk.project.results import compute_block, context_for
from regdesk.support.errors import UserError
from tests.helpers.models import REFERENCE, REFERENCE_FIT, case, table_of
from tests.helpers.oracle import floats, r_data_frame, r_json

USUAL = Convention()


def texts(column):
    return [column.text(row) for row in range(len(column))]


def typed(document, row, place, text, convention=USUAL):
    return cells.with_cells_entered(document, np.array([row]), place, [[text]], convention)


def typed_down(*entries):
    document = Document(Table.of([]))
    for row, text in enumerate(entries):
        document = typed(document, row, 0, text)
    return document


@pytest.mark.parametrize(
    ("entries", "kind", "shown"),
    [
        (["1", "2,5", "−3"], Kind.NUMERIC, ["1", "2.5", "-3"]),
        (["1", "2", "oops"], Kind.NUMERIC, ["1", "2", "oops"]),
        (["None", "Low", "High", "Low"], Kind.CATEGORICAL, None),
        (["Ann", "Bo", "Cy"], Kind.IDENTIFIER, None),
        (["007", "012", "013"], Kind.IDENTIFIER, None),
        (["10", "10", "control", "control"], Kind.CATEGORICAL, None),
        (["31 Jan 2024", "2024-02-01"], Kind.DATE, ["2024-01-31", "2024-02-01"]),
    ],
)
def test_the_type_follows_what_is_typed(entries, kind, shown):
    column = typed_down(*entries).table.columns[0]
    assert (column.kind, texts(column)) == (kind, shown or entries)


def test_mending_a_slip_mends_the_type_and_a_chosen_type_stays():
    document = typed(typed_down("l2", "13"), 0, 0, "12")
    assert document.table["var1"].values.tolist() == [12, 13]
    document = variables.with_settings(document, "var1", Settings("g", "", Kind.CATEGORICAL), USUAL)
    assert typed(document, 2, 0, "14").table["g"].levels == ("12", "13", "14")


def test_an_answer_about_commas_never_turns_a_point_into_thousands():
    with pytest.raises(Ambiguity):
        typed(typed_down("1"), 1, 0, "2,664")
    commas = Convention(decimal=",")
    document = typed(typed(typed_down("1"), 1, 0, "2,664", commas), 2, 0, "2.375", commas)
    assert document.table["var1"].values.tolist() == [1, 2.664, 2.375]


def test_an_edit_shares_all_that_it_left_alone():
    document = Document(case("clean.csv"))
    before, after = document.table, typed(document, 3, 0, "7").table
    assert after.row_ids is before.row_ids and after.columns[1:] == before.columns[1:]
    assert typed(document, 3, 0, before.columns[0].text(3)) is document
    renamed = variables.with_variable_renamed(document, "dose", "d").table
    assert renamed["d"].values is before["dose"].values and renamed["mass"] is before["mass"]


def test_labelled_codes_survive_a_change_of_type_and_either_can_be_typed():
    coded = Column(
        "q",
        Kind.NUMERIC,
        np.array([2, 1, 9, np.nan]),
        value_labels={1.0: "Yes", 2.0: "No"},
        missing_codes=(9.0,),
        stray_text={3: "7?"},
    )
    groups = with_kind(coded, Kind.CATEGORICAL, USUAL)
    assert (texts(groups), groups.levels, groups.missing_levels) == (
        ["No", "Yes", "9", "7?"],
        ("Yes", "No", "9", "7?"),
        ("9",),
    )
    back = with_kind(groups, Kind.NUMERIC, USUAL)
    assert (texts(back), back.missing_codes) == (texts(coded), (9,))
    document = typed(typed(Document(Table.of([coded, replace(groups, name="g")])), 0, 0, "Yes"), 0, 1, "1")
    assert [column.text(0) for column in document.table.columns] == ["1", "Yes"]
    with pytest.raises(UserError, match="No value of g reads as a number"):
        with_kind(table_of(g=["a", "b"])["g"], Kind.NUMERIC, USUAL)


def test_missing_codes_and_ranges():
    text = "-99, 5 to 7, 100 or more, -200 or less"
    column = with_missing_codes(Column.numeric("x", [-99, 4, 5, 7, 8, 1e9, -300]), text)
    assert (np.flatnonzero(~column.missing()).tolist(), missing_codes_text(column)) == ([1, 4], text)
    with pytest.raises(UserError, match="“abc” is not a number"):
        with_missing_codes(column, "1, abc")


def built_on():
    document = Document(
        case("clean.csv"), filters=(Filter('group %in% c("Low", "None", "High") & dose > -1'),)
    )
    document = variables.with_computed(refreshed(document), "low", 'ifelse(group == "Low", dose, 0)')
    document = document.with_new_model(ModelSpec(REFERENCE, references=(("group", "Low"),)), ["summary"])
    document = document.with_new_block("joint-test", {"model": 1, "test": "groupNone = dose"})
    return document.with_new_block("predict", {"model": 1, "at": {"group": ["None"], "dose": ["2"]}})


def numbers_shown(document):
    outcomes = [compute_block(document, block, context_for(document)) for block in document.blocks]
    assert [outcome.error for outcome in outcomes] == [None] * len(outcomes)
    return sorted(context_for(document).model(1).fit.coefficients), document.table["low"].values.tolist()


def test_renaming_variables_and_levels_changes_no_result():
    before = built_on()
    levels = (Level("None", 'no "dose"'), Level("Low", "High"), Level("High", "Low"))
    after = variables.with_settings(
        before, "group", Settings("a<b & c", "Arm", Kind.CATEGORICAL, levels), USUAL
    )
    after = variables.with_variable_renamed(after, "dose", "if")
    assert after.models[0].references == (("`a<b & c`", "High"),)
    assert after.table["low"].expression == 'ifelse(`a<b & c` == "High", `if`, 0)'
    assert after.table.excluded is None
    assert after.blocks[1].options["test"] == '`a<b & c`no "dose" = `if`'
    np.testing.assert_allclose(*(np.concatenate(numbers_shown(each)) for each in (before, after)))
    with pytest.raises(UserError, match="already a variable"):
        variables.with_variable_renamed(after, "mass", " yield ")


def test_merging_spellings_gives_the_reference_fit():
    document = variables.with_case_settled(Document(case("letter-case.csv")), "group", merge=True)
    np.testing.assert_allclose(
        fit_model(document.table, ModelSpec(REFERENCE)).fit.coefficients, REFERENCE_FIT
    )


def test_deleting_says_what_it_affects_and_does_just_that():
    before = built_on()
    assert [effect.split()[:2] for effect in effects_of_deleting(before, ["group"])] == [
        ["Model", "M1"], ["The", "computed"], ["The", "filter"], ["The", "result"],
    ]  # fmt: skip
    after = variables.without_variables(before, ["group"])
    assert (after.filters, after.table["low"].expression) == ((), "")
    assert after.table["low"].values is before.table["low"].values


def test_a_change_that_would_break_a_filter_is_refused():
    with pytest.raises(UserError, match="could not be worked out"):
        variables.with_settings(built_on(), "dose", Settings("dose", "", Kind.CATEGORICAL), USUAL)


def test_a_new_row_does_not_inherit_a_deleted_rows_exclusion():
    document = rows.with_rows_excluded(typed_down("1", "2"), np.array([1]))
    assert typed(rows.without_rows(document, np.array([1])), 1, 0, "3").table.excluded is None


def test_find_and_replace_take_numbers_whole():
    document = Document(table_of(x=[5, 150, 5], g=["a5", "b", "A5"]), filters=(Filter('g != "a5"'),))
    order = np.arange(3)
    assert next_match(document.table, Query("5"), order, (0, 1)) == ((2, 0), 4)
    assert next_match(document.table, Query("a", match_case=True), order, (0, 1)) == ((0, 1), 1)
    changed, count = cells.with_all_replaced(refreshed(document), Query("5"), "6")
    assert (count, texts(changed.table["x"]), texts(changed.table["g"])) == (
        4,
        ["6", "150", "6"],
        ["a6", "b", "A6"],
    )
    assert changed.table.excluded.tolist() == [True, False, False]


def test_ready_made_expressions():
    table = table_of(a=[1, 2, 5, np.nan, np.nan], b=[3, 4, 5, 2, np.nan], g=["x", "y", "x", "z", None])

    def gives(expression):
        return texts(variables.tried_expression(table, expression))

    a, b = Column.numeric("a", []), Column.numeric("b", [])
    assert gives(expressions.reversed_score(a, 1, 7)) == ["7", "6", "3", "", ""]
    assert gives(expressions.across("rowSums", [a, b], True)) == ["4", "6", "10", "2", ""]
    assert gives(expressions.across("rowMeans", [a, b], False)) == ["2", "3", "5", "", ""]
    assert gives(expressions.binned("a", [2, 1])) == ["up to 1", "over 1 to 2", "over 2", "", ""]
    assert expressions.even_cut_points(table["a"], 2, True) + expressions.even_cut_points(
        table["a"], 2, False
    ) == [2, 3]
    assert gives(expressions.recoded(table["g"], {"x": "1,5", "y": "2", "z": ""})) == [
        "1.5",
        "2",
        "1.5",
        "",
        "",
    ]
    assert gives(expressions.recoded(table["a"], {"1": "lo", "2": "lo", "5": "hi"}))[:3] == ["lo", "lo", "hi"]
    assert gives(expressions.condition(table["g"], expressions.NOT_AMONG, ["x", "y"])) == list("00010")


def saved(name, **settings):
    document = Document(case(name)).with_new_model(ModelSpec(REFERENCE, **settings))
    model = context_for(document).model(1)
    offered = [key for key, quantity in QUANTITIES.items() if isinstance(model, quantity.needs)]
    return with_saved_values(document, model, offered).table


def test_saved_values_land_on_their_own_rows():
    table = saved("gaps-above-outlier.csv")
    assert np.flatnonzero(table["M1_residual"].missing()).tolist() == [1, 2]
    assert np.nanargmax(np.abs(table["M1_residual"].values)) == 10
    assert table["M1_fitted"].values[1] == pytest.approx(9.357618926)
    table = saved("weights.csv", weights="w")
    np.testing.assert_allclose(table["M1_residual"].values + table["M1_fitted"].values, table["yield"].values)


@pytest.mark.parametrize(("name", "weights"), [("gaps-above-outlier.csv", None), ("weights.csv", "w")])
def test_saved_values_are_those_of_r(name, weights):
    setup = f"""d <- {r_data_frame(case(name))}; if (is.null(d$w)) d$w <- 1
    m <- lm({REFERENCE}, d, subset = w > 0, weights = w); by_row <- function(x) exact(x[rownames(d)])
    conf <- predict(m, d, interval = "confidence")
    pred <- predict(m, d, interval = "prediction", weights = ifelse(d$w > 0, d$w, NA))"""
    expected = r_json(
        setup,
        """lapply(list(fitted = conf[, 1], conf_lower = conf[, 2], pred_upper = pred[, 3],
        leverage = hatvalues(m), std_residual = rstandard(m),
        stud_residual = rstudent(m), cooks = cooks.distance(m)), by_row)""",
    )
    table = saved(name, weights=weights)
    for ending, values in expected.items():
        np.testing.assert_allclose(table[f"M1_{ending}"].values, floats(values), 1e-7, 1e-12, err_msg=ending)


def test_saved_values_do_not_join_a_model_of_all_variables():
    document = Document(case("clean.csv")).with_new_model(ModelSpec("yield ~ ."))
    before = context_for(document).model(1)
    after = context_for(with_saved_values(document, before, ["residual"])).model(1)
    assert after.schema.names == before.schema.names


class PlainSheet:
    """What the edits should do, in lists. `twice` is computed from the first column, and filtered on."""

    def __init__(self, lines):
        self.lines = [dict(line) for line in lines]

    def enter(self, top, key, entries):
        while len(self.lines) < top + len(entries):
            self.lines.append({"x": "", "g": "", "out": False})
        for line, text in zip(self.lines[top:], entries, strict=False):
            line[key] = text
        if top + len(entries) == len(self.lines):
            while len(self.lines) > top and not (self.lines[-1]["x"] or self.lines[-1]["g"]):
                self.lines.pop()

    def check(self, table):
        x, g, twice = table.columns
        numbers = [float(line["x"]) if line["x"].lstrip("-").isdigit() else None for line in self.lines]
        assert (texts(x), texts(g)) == tuple([line[key] for line in self.lines] for key in "xg")
        assert texts(twice) == ["" if number is None else f"{2 * number:g}" for number in numbers]
        passing = [
            n is not None and n >= 0 and not line["out"] for n, line in zip(numbers, self.lines, strict=True)
        ]
        assert table.included().tolist() == passing
        assert set(g.levels) == {line["g"] for line in self.lines} - {""}
        assert len(set(table.row_ids.tolist())) == len(self.lines)


STEPS = st.tuples(
    st.sampled_from(["x", "x", "g", "g", "insert", "delete", "exclude", "rename", "merge", "undo", "redo"]),
    st.integers(0, 8),
    st.lists(st.integers(0, 4), min_size=1, max_size=3),
)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(STEPS, min_size=5, max_size=25))
def test_edits_and_undo_agree_with_plain_lists(steps):
    start = variables.with_computed(Document(table_of(x=[1, -2], g=["a", "b"])), "twice", "2 * x")
    history = History(rows.with_filters(start, [Filter("twice >= 0")]))
    sheets = {
        history.document: PlainSheet(
            [{"x": "1", "g": "a", "out": False}, {"x": "-2", "g": "b", "out": False}]
        )
    }
    for number, (step, at, picks) in enumerate(steps):
        document, sheet = history.document, PlainSheet(sheets[history.document].lines)
        table = document.table
        at = min(at, table.row_count)
        if step in ("undo", "redo"):
            getattr(history, step)()
            sheets[history.document].check(history.document.table)
            continue
        if step in "xg":
            entries = [
                {"x": ["", "0", "7", "-3", "oops"], "g": ["", "a", "b", "c", "=1"]}[step][pick]
                for pick in picks
            ]
            changed = cells.with_cells_entered(
                document, at + np.arange(len(picks)), "xg".index(step), [entries], USUAL
            )
            sheet.enter(at, step, entries)
        elif step == "insert":
            changed = rows.with_rows_inserted(document, at, len(picks))
            sheet.lines[at:at] = [{"x": "", "g": "", "out": False} for _ in picks]
        elif step == "delete":
            changed = rows.without_rows(document, table.row_ids[at : at + len(picks)])
            del sheet.lines[at : at + len(picks)]
        elif step == "exclude":
            changed = rows.with_rows_excluded(document, table.row_ids[at : at + 2], bool(picks[0]))
            for line in sheet.lines[at : at + 2]:
                line["out"] = bool(picks[0])
        elif step == "rename":
            changed = variables.with_variable_renamed(document, table.names[picks[0] % 3], f"name {number}")
        else:
            changed, _ = cells.with_all_replaced(document, Query("a", variable=table.names[1]), "b")
            for line in sheet.lines:
                line["g"] = line["g"].replace("a", "b")
        sheet.check(changed.table)
        sheets[changed] = sheet
        history.record(step, changed)
