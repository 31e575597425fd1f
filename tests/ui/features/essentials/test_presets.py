"""Each of the administrator's presets, seen from the window."""

import json
import shutil

import pytest
from PySide6.QtWidgets import QFileDialog

from regdesk.support.bundled import EXAMPLES
from regdesk.ui.widgets.settings import Settings, recent_files
from regdesk.ui.widgets.theme import DARK, LIGHT, theme


@pytest.fixture
def preset(tmp_path, monkeypatch, request):
    def start(text):
        (tmp_path / "defaults.ini").write_text(text)
        monkeypatch.setenv("REGDESK_DEFAULTS", str(tmp_path / "defaults.ini"))
        return request.getfixturevalue("user")

    return start


def test_every_preset_takes_effect(preset, tmp_path, home, qtbot):
    course, safe = tmp_path / "course", tmp_path / "safe"
    course.mkdir()
    user = preset(
        f"theme = dark\ntext_size = 17\nreadings = no\ntable_style = apa\nconfidence_level = 0.9\n"
        f"starting_folder = {course}\nremember_recent_files = no\nrecovery_folder = {safe}"
    )
    assert theme.colours is DARK
    user.choose("File", "Open…")
    assert user.dialog(QFileDialog).directory().absolutePath() == course.as_posix()
    user.dialog(QFileDialog).reject()

    user.open(shutil.copy(EXAMPLES[1].path, tmp_path / "patients.csv"))
    user.build("mpg ~ wt")
    assert user.session.model.level == 0.9
    assert "90% CI" in user.output
    assert "Coefficients:" not in user.output
    assert "In words" not in user.output
    assert user.output_pane.text_size == 17
    qtbot.waitUntil(lambda: any(safe.glob("regdesk-*/*/*")))
    assert not list(home.rglob("recovery"))

    user.choose("View", "Theme", "Light")
    assert theme.colours is LIGHT
    assert recent_files() == []
    assert json.loads((home / "regdesk/settings.json").read_text()) == {"theme": "light"}


def test_a_slip_is_said_in_the_window(preset):
    assert "yes or no" in preset("remember_recent_files = never").window.banner.message.text()


def test_two_windows_keep_each_others_settings(tmp_path):
    first, second = Settings(tmp_path / "settings.json"), Settings(tmp_path / "settings.json")
    first.setValue("theme", "dark")
    second.setValue("text_size", 14)
    later = Settings(tmp_path / "settings.json")
    assert (later.value("theme"), later.value("text_size")) == ("dark", "14")


@pytest.mark.parametrize("content", [b"", b"\xff", b"[1]", b'{"theme": 3}', b"null", b"[" * 5000])
def test_damaged_settings_count_as_none(tmp_path, content):
    (tmp_path / "settings.json").write_bytes(content)
    assert Settings(tmp_path / "settings.json").value("theme") is None


def test_a_choice_that_cannot_be_stored_lasts_for_the_run(tmp_path):
    (tmp_path / "home").touch()
    settings = Settings(tmp_path / "home/regdesk/settings.json")
    settings.setValue("theme", "dark")
    settings.reload()
    assert settings.value("theme") == "dark"
