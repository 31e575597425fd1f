"""`regdesk --self-test`: does this installation work?"""

import os
import platform
import traceback
from collections.abc import Callable
from pathlib import Path

from regdesk import __version__
from regdesk.support.errors import UserError
from regdesk.support.folders import NoScratchFolder, scratch_folder
from regdesk.support.presets import presets_file, read_presets

FAILED = 1


def run() -> int:
    print(f"regdesk {__version__}, Python {platform.python_version()}, {platform.system()}", flush=True)
    outcomes = [_report("The administrator's defaults", _check_presets)]
    try:
        with scratch_folder("regdesk é ") as folder:
            _leave_user_alone(folder)
            from regdesk.cli.self_test.checks import checks

            outcomes += [_report(title, check) for title, check in checks(folder)]
    except NoScratchFolder as error:
        print(f"FAILED  The folder for temporary files: {error}")
        outcomes.append(False)
    print(f"Self-test: {outcomes.count(True)} passed, {outcomes.count(False)} failed")
    return 0 if all(outcomes) else FAILED


def _report(title: str, check: Callable[[], str | None]) -> bool:
    """A check fails by raising. What it returns is a remark."""
    try:
        remark = check()
    except Exception as error:
        cause = error.__cause__ or error
        detail = "" if isinstance(cause, UserError) else traceback.format_exception_only(cause)[-1].strip()
        print(
            f"FAILED  {title}: {error if isinstance(error, UserError) else ''} {detail}".rstrip(), flush=True
        )
        return False
    print(f"ok      {title}{f' ({remark})' if remark else ''}", flush=True)
    return True


def _check_presets() -> str:
    if problems := read_presets().problems:
        raise UserError(" ".join(problems))
    return str(presets_file() or "none set")


def _leave_user_alone(folder: Path) -> None:
    """The window must neither change the user's settings nor come upon their unsaved work."""
    defaults = folder / "defaults.ini"
    defaults.write_text(f"recovery_folder = {folder}", encoding="utf-8")
    os.environ.update(REGDESK_DEFAULTS=str(defaults), REGDESK_SETTINGS=str(folder))
