"""With no one to ask, a command replaces a file only when told to."""

import argparse
import os
from pathlib import Path

from regdesk.support.errors import UserError


def add_replace_argument(parser: argparse.ArgumentParser, what: str) -> None:
    parser.add_argument("--replace", action="store_true", help=f"let {what} replace a file of that name")


def check_free(path: Path, arguments: argparse.Namespace) -> None:
    # Path.is_file raises where a folder is closed to us.
    if not arguments.replace and os.path.isfile(path) and path.stat().st_size:  # noqa: PTH113
        raise UserError(
            f"“{path.name}” already exists, and all that is in it would be lost. Choose another name, "
            "or add --replace."
        )
