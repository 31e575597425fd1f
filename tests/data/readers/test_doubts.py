"""Firm evidence excludes, doubt asks, and nothing changes on a guess."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from regdesk.data.column import Kind
from regdesk.data.convention import Ambiguity, Convention
from regdesk.data.edits.kinds import with_kind
from regdesk.data.ordinal import scores_of
from regdesk.data.readers import delimited, read_table, text_source
from regdesk.data.readers.options import ImportOptions
from regdesk.data.readers.questions import Question
from regdesk.project.edits.variables import drafted

STATISTICS = {
    "Mean": np.mean,
    "SD": stats.tstd,
    "St. Dev.": stats.tstd,
    "MW": np.mean,
    "Streuung": stats.tstd,
    "CV": lambda values: 100 * stats.variation(values, ddof=1),
    "95% CI": lambda values: stats.t.ppf(0.975, len(values) - 1) * stats.sem(values),
    "Range": np.ptp,
    "GM": stats.gmean,
    "AUC": lambda values: 148.9,
}
CASES = "g,x,y\nA,1,2.1\nA,2,3.9\nA,3,6.2\nB,4,8.1\nB,5,9.7\nB,6,12.4\n"


@pytest.fixture(params=["short", "long"])
def read(request, tmp_path, monkeypatch):
    if request.param == "long":
        monkeypatch.setattr(delimited, "SHORT_BYTES", 0)
        monkeypatch.setattr(delimited, "_SAMPLE_BYTES", 0)
        monkeypatch.setattr(text_source, "BLOCK_BYTES", 200)

    def read(text, **options):
        (tmp_path / "t.csv").write_text(text, encoding="utf-8")
        return read_table(tmp_path / "t.csv", ImportOptions(**options))

    return read


def likelier(read, text):
    with pytest.raises(Question) as asked:
        read(text)
    return read(text, **asked.value.answers[0].choices).table


def subjects(count, summaries=(), label="{statistic}"):
    random, lines = np.random.default_rng(1), ["Subject,Time,conc"]
    for subject in range(count):
        values = random.uniform(1, 30, (11, 2)).round(2)
        lines += [f"S{subject},{time},{conc}" for time, conc in values]
        for name in summaries:
            numbers = [f"{STATISTICS[name](column):.2f}" for column in values.T]
            lines.append(",".join([label.format(statistic=name, subject=f"S{subject}"), *numbers]))
    return "\n".join(lines) + "\n"


def cases(table):
    return table["conc"].values[table.included()].tolist()


@pytest.mark.parametrize("label", ["{statistic}", "{subject} {statistic}"])
@pytest.mark.parametrize("run", ["Mean,SD,CV", "Mean,St. Dev.", "Mean,95% CI", "Mean,CV,SD", "GM,Mean,Range"])
def test_an_unknown_label_in_a_run_of_summaries(read, run, label):
    assert cases(read(subjects(3, run.split(","), label)).table) == cases(read(subjects(3)).table)


@pytest.mark.parametrize(
    ("count", "run", "label"),
    [
        *[(1, name, "{statistic}") for name in ("St. Dev.", "MW", "Range", "GM", "CV", "MW,Streuung")],
        *[(3, "Mean", "{subject}"), (3, "Mean,SD", "{subject}"), (3, "MW,Streuung", "{statistic}")],
        (3, "Mean,AUC", "{statistic}"),
    ],
)
def test_summaries_with_one_kind_of_evidence_are_asked_about(read, count, run, label):
    assert cases(likelier(read, subjects(count, run.split(","), label))) == cases(read(subjects(count)).table)


@pytest.mark.parametrize(
    "text",
    [
        "school,n,score\nNorth,10,50\nSouth,30,70\nWest,20,40\nEast,20,80\nAverage,20,60\nHill,25,66\n",
        "rating,price,sales\nPoor,10,100\nAverage,20,200\nGood,30,300\n",
    ],
)
def test_round_numbers_that_agree_are_likelier_cases(read, text):
    assert likelier(read, text).excluded_count == 0


@pytest.mark.parametrize(
    "below", ["\nSummary,,\nS0,5.95,6.44\nS1,5.87,4.82\n", "\nStandards (do not use)\n\nstd1,100,0.5\n"]
)
def test_a_block_under_a_title_may_be_another_table(read, below):
    assert cases(likelier(read, subjects(9) + below)) == cases(read(subjects(9)).table)
    assert read(subjects(9) + below, table=0).table.row_count > 99


@pytest.mark.parametrize("gap", [",", ",,"])
def test_tables_side_by_side(read, gap):
    table = likelier(read, "".join(f"{line}{gap}{line}\n" for line in CASES.split()))
    assert (table.names, table.row_count) == (["g", "x", "y"], 6)


def column(cells, head="t,y"):
    return "".join([f"{head}\n", *(f"{cell},{1.37 * at**2:.2f}\n" for at, cell in enumerate(cells))])


@pytest.mark.parametrize(
    ("times", "hours"),
    [
        ("22:00:00|23:30:00|00:30:00|02:00:00", [22, 23.5, 24.5, 26]),
        ("12:30 AM|11:00 PM|1:00 AM|10:00 PM", [24.5, 23, 25, 22]),
        ("08:00:00|16:00:00|00:00:00|08:00:00|16:00:00|00:00:00", [8, 16, 24, 32, 40, 48]),
    ],
)
def test_times_that_pass_midnight(read, times, hours):
    text = column(times.split("|"))
    with pytest.raises(Ambiguity) as asked:
        read(text)
    assert '--midnight "next-day"' in asked.value.for_console()
    assert read(text, midnight="next-day").table["t"].values.tolist() == hours
    assert read(text, midnight="same-day").table["t"].values.tolist() == [hour % 24 for hour in hours]


def test_changing_the_type_asks_about_midnight_too(read):
    times, convention = read(column(["22:00", "23:30", "00:30"])).table["t"], Convention(clock="h:mm")
    with pytest.raises(Ambiguity, match="midnight"):
        with_kind(times, Kind.DURATION, convention)
    assert with_kind(times, Kind.DURATION, replace(convention, midnight="next-day")).values[-1] == 24.5


@pytest.mark.parametrize(
    ("head", "times", "minutes"),
    [
        ("t,y\nmm:ss,mg", "5:00|10:30|35:00", [5, 10.5, 35]),
        ("t (hh:mm),y", "5:00|10:30|35:00", [300, 630, 2100]),
        ("t,y", "11:00:00 AM|12:00:00 PM|1:00:00 PM", [660, 720, 780]),
        ("t,y", "18:00:00|01/01/1900 06:00:00|02/01/1900 00:00", [1080, 1800, 2880]),
        ("t,y", "6:00:00 PM|1/1/1900 6:00:00 AM|1/2/1900", [1080, 1800, 2880]),
        ("t,y", "0:00:00|1:00:00|23:00:00|0:00:00|1:00:00", [0, 60, 1380, 0, 60]),
    ],
)
def test_spellings_of_time(read, head, times, minutes):
    assert (read(column(times.split("|"), head)).table.columns[0].seconds / 60).tolist() == minutes


@pytest.mark.parametrize("units", [",-,", "-,,", ",-,-"])
def test_a_row_of_dashes_for_units(read, units):
    assert read(CASES.replace("\n", f"\n{units}\n", 1)).table.row_count == 6


@pytest.mark.parametrize(
    "scale",
    [
        "Never|Rarely|Sometimes|Often|Very often|Always",
        "Strongly disagree|Disagree|Neither|Agree|Strongly agree",
    ],
)
def test_scales(read, scale):
    answers = read(column(scale.split("|") * 3)).table["t"]
    assert (answers.kind, answers.levels) == (Kind.ORDINAL, tuple(scale.split("|")))
    assert scores_of(answers) == list(range(1, len(answers.levels) + 1))


@pytest.mark.parametrize("last", ["9 - Not asked", "6 - No opinion", "9 - Weiß nicht", "6 - Other"])
def test_a_code_past_the_end_of_a_scale_is_no_score(read, last):
    text = column(["1 - Not at all", "2", "3", "4", "5 - Very much", last] * 3)
    imported = read(text)
    assert last in " ".join(imported.notices)
    assert imported.table["t"].kind is Kind.CATEGORICAL or np.nanmax(imported.table["t"].data) == 5
    assert np.nanmax(read(text, types=[("t", "numeric")]).table["t"].data) == 5


def test_grades_made_numeric_are_their_scores(read):
    imported = read(column(["Low", "High", "Medium"] * 2), types=[("t", "numeric")])
    assert imported.table["t"].values.tolist() == [1, 3, 2] * 2
    assert "Low < Medium < High" in imported.notices[0]


def test_an_order_that_is_only_alphabetical_says_so(read):
    imported = read(column(["Egg", "Larva", "Adult"] * 2), types=[("t", "ordinal")])
    assert "only alphabetical: Adult < Egg < Larva" in imported.notices[0]


def test_a_total_does_not_keep_a_question_off_a_shared_scale(read):
    rows = ["Agree,Disagree,12", "Disagree,Strongly agree,30", "Agree,Agree,71", "Agree,Strongly disagree,8"]
    table = read("\n".join(["a,b,n", *rows, "Total,,121\n"])).table
    assert scores_of(table["a"])[:2] == [2, 3]


@pytest.mark.parametrize("by_hand", [False, True])
def test_an_excluded_row_does_not_scramble_a_scale(read, by_hand):
    text = "Sat,n\n" + "Low,21\nMedium,22\nHigh,28\n" * 2 + ("Oops,5\n" if by_hand else "Total,142\n")
    table = replace(read(text).table, excluded=np.arange(7) == 6)
    grades = drafted(table, "Sat", Kind.ORDINAL, None, Convention())
    assert (grades.levels[:3], scores_of(grades)[:3]) == (("Low", "Medium", "High"), [1, 2, 3])
    assert grades.missing_levels == grades.levels[3:]
    assert drafted(table, "Sat", Kind.NUMERIC, None, Convention()).data[:3].tolist() == [1, 2, 3]


def test_brands_called_total_stay_when_the_mean_at_the_foot_includes_them(tmp_path):
    values = np.round(np.random.default_rng(0).uniform(10, 200, (20, 2)), 1)
    names = [f"{word} {kind}" for word in ("Oat", "Rice", "Total", "Wheat", "Yum") for kind in "ABCD"]
    rows = [*zip(names, values, strict=True), ("Average", values.mean(0)), ("SD", values.std(0, ddof=1))]
    text = "cereal,kcal,fat\n" + "".join(f"{name},{a:.2f},{b:.2f}\n" for name, (a, b) in rows)
    (tmp_path / "d.csv").write_text(text)
    assert list(read_table(tmp_path / "d.csv").table.set_aside) == [20, 21]
