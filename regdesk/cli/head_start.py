"""Reading a large file while the rest of the program is still loading."""

import argparse
import importlib
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

from regdesk.cli.file_flags import add_file_arguments, import_options
from regdesk.data.readers import Imported, read_table
from regdesk.support.progress import Job
from regdesk.support.sharing import switch_threads_often


@contextmanager
def reading_begun(words: list[str]) -> Iterator[Future[Imported] | None]:
    """The first word names the file. Wrong flags are left for the whole command to report."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    add_file_arguments(parser)
    try:
        arguments = parser.parse_known_args(words)[0]
    except argparse.ArgumentError:
        yield None
        return
    # What the reader needs loads first, and with the interpreter to itself.
    importlib.import_module("regdesk.data.readers.delimited")
    switch_threads_often()
    job = Job()
    with ThreadPoolExecutor(1) as meanwhile:
        try:
            yield meanwhile.submit(job.run, partial(read_table, arguments.file, import_options(arguments)))
        finally:
            job.cancelled = True
