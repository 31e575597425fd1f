import pytest

from tests.helpers.kills import MOMENTS, kill_once


@pytest.mark.parametrize("seed", range(len(MOMENTS)), ids=MOMENTS)
def test_a_killed_window_leaves_whole_files_and_its_recent_work(tmp_path, seed):
    assert kill_once(tmp_path, seed, rows=20_000, longest=0.5).seconds_lost <= 5
