import numpy as np
import pytest

from regdesk.data.column import Column
from regdesk.data.edits.kinds import with_missing_codes
from regdesk.data.typed_lists import settled, split_list
from regdesk.project.edits.expressions import typed_cut_points
from regdesk.support.errors import UserError

INCOME, WEIGHT, WIDE = np.array([50.0, 5596]), np.array([1.5, 5.4]), np.array([0.0, 0.5, 5000])


@pytest.mark.parametrize(
    ("text", "data", "expected"),
    [
        ("1,500", INCOME, "1500"),
        ("1 500", INCOME, "1500"),
        ("1,022", INCOME, "1022"),
        ("1,500.5", INCOME, "1500.5"),
        ("1.500,5", INCOME, "1500.5"),
        ("1,500, 2,500", INCOME, "1500|2500"),
        ("1,500,2,500", INCOME, "1500|2500"),
        ("1, 500", INCOME, "1|500"),
        ("100,200", INCOME, "100|200"),
        ("100 200", INCOME, "100|200"),
        ("500,1000", INCOME, "500|1000"),
        ("1,2,3", WIDE, "1|2|3"),
        ("0.5,1.5", WIDE, "0.5|1.5"),
        ("-1,-2", WIDE, "-1|-2"),
        ("2,75", WEIGHT, "2.75"),
        ("0,5; 1,5", WIDE, "0,5|1,5"),
        ("2024-03-31,2024-04-01", WIDE, "2024-03-31|2024-04-01"),
        ("1:30,2:00", WIDE, "1:30|2:00"),
    ],
)
def test_spelling_or_the_data_settle_a_list(text, data, expected):
    assert split_list(settled(text, data)) == expected.split("|")


@pytest.mark.parametrize(
    ("text", "data"),
    [
        ("1,500", WIDE),
        ("1 500", WIDE),
        ("10, 20, 1 500", np.array([1.0, 400])),
        ("2,000", WIDE),
        ("2,5", WEIGHT),
        ("500,1,000", INCOME),
        ("1,5", WIDE[:0]),
    ],
)
def test_what_still_reads_two_ways_is_refused(text, data):
    with pytest.raises(UserError, match=r"comma|space"):
        settled(text, data)


def test_a_flag_lists_with_commas_unless_they_may_mark_thousands():
    assert settled("2,3", WEIGHT, decimal_commas=False) == "2,3"
    assert settled("50,100", INCOME, decimal_commas=False) == "50, 100"
    with pytest.raises(UserError, match="“1, 500” for separate numbers, or “1500”"):
        settled("1,500", WIDE, decimal_commas=False)


def test_cut_points_and_missing_codes_are_read_alike():
    income, item = Column.numeric("x", [50, 700, 9999]), Column.numeric("q", [1, 2, 8, 9])
    assert typed_cut_points("1,000, 2,500", income) == [1000, 2500]
    assert typed_cut_points("0,5; 1,5", item) == [0.5, 1.5]
    assert with_missing_codes(income, "9,000 or more").missing_ranges == ((9000, np.inf),)
    assert with_missing_codes(item, "8,9").missing_codes == (8, 9)
