import getpass

import pytest

from regdesk.support.presets import Presets, read_presets


@pytest.fixture
def read(tmp_path, monkeypatch):
    file = tmp_path / "defaults.ini"
    monkeypatch.setenv("REGDESK_DEFAULTS", str(file))

    def read(text, encoding="utf-8"):
        file.write_text(text, encoding)
        return read_presets()

    return read


def test_every_line_is_read_as_notepad_saves_it(read, tmp_path, monkeypatch):
    monkeypatch.setenv("COURSE", str(tmp_path))
    text = f"""# Room 12
        Theme = Dark
        text_size = 16
        readings = off
        table_style = APA
        confidence_level = 0.90
        starting_folder = "$COURSE/Données #2; 100%"
        remember_recent_files = no
        recovery_folder = {tmp_path}
    """
    folder, recovery = tmp_path / "Données #2; 100%", tmp_path / f"regdesk-{getpass.getuser()}"
    assert read(text, "utf-8-sig") == Presets("dark", 16, False, "apa", 0.9, folder, False, recovery)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("theme = pink", "system, light or dark"),
        ("text_size = 400", "8 to 32"),
        ("confidence_level = 95", "such as 0.99"),
        ("confidence_level = nan", "such as 0.99"),
        ("remember_recent_files = never", "yes or no"),
        ("recovery_folder = $NO_SUCH_VARIABLE/work", "full path"),
        ("problems = none", "the names are theme"),
        ("theme dark", "Line 1 of"),
    ],
)
def test_a_bad_line_is_named_and_the_others_still_count(read, line, said):
    presets = read(f"{line}\nreadings = no\n")
    (problem,) = presets.problems
    assert said in problem
    assert presets == Presets(readings=False, problems=(problem,))


def test_a_file_that_cannot_be_read_is_named(read):
    assert "could not be read" in read_presets().problems[0]
    assert "UTF-8" in read("theme = dark", "utf-16").problems[0]
