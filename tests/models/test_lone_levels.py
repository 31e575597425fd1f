from regdesk.models.notes import model_notes
from tests.helpers.models import fit, table_of


def test_a_category_of_one_row_is_pointed_out():
    shelves = ["low", "top"] * 10
    notes = [
        [
            note.text
            for note in model_notes(fit(table_of(y=[n % 7 for n in range(20)], shelf=each), "y ~ shelf"))
        ]
        for each in (shelves, [*shelves[:-1], "800"])
    ]
    assert not notes[0]
    assert notes[1][0].startswith("Only row 20 has shelf “800”")
