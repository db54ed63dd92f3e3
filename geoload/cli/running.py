"""What surrounds every command: progress, plain errors and the exit status."""

import atexit
import errno
import gc
import signal
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

import typer

from geoload.core import progress
from geoload.core.errors import InputError

BAD_INPUT = 2
INTERRUPTED = 130
# DuckDB and Arrow pass on only the system's words.
NO_ROOM = ("No space left on device", "Disk quota exceeded", "not enough space on the disk")


def tune_python() -> None:
    """Set up a process that runs one job. `load_job` must follow."""
    # Loading the libraries makes a million objects that all stay. Searching them for garbage,
    # again and again and then at the exit, would take a fifth of a short job.
    gc.disable()
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # A thread that comes back from numpy would wait 5 ms each time for one that runs Python.
    sys.setswitchinterval(0.0003)


def load_job(name: str) -> None:
    """Import a job, and then start the collection of garbage if it was put off."""
    import_module(f"geoload.jobs.{name}.workflow")
    if not gc.isenabled():
        gc.freeze()
        gc.enable()


@contextmanager
def plain_failures() -> Iterator[None]:
    """End with a short message on bad input or Ctrl-C. Only a bug shows a traceback."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with temporary_room():
            yield
    except BaseException as error:
        if interrupted(error):
            typer.echo("Stopped. No result was left half written.", err=True)
            raise typer.Exit(INTERRUPTED) from None
        if isinstance(error, InputError):
            typer.echo(f"Error: {error}", err=True)
            raise typer.Exit(BAD_INPUT) from None
        raise


@contextmanager
def temporary_room() -> Iterator[None]:
    """Gather a job's temporary files in one folder, and explain a disk that fills up.

    If the job is killed, the next one clears the folder.
    """
    from geoload.core.scratch import TEMPORARY, scratch_folder
    from geoload.io.results.folder import NotWrittenError

    before, place = tempfile.tempdir, "the temporary folder"
    try:
        place = tempfile.gettempdir()
        with scratch_folder(Path(place), TEMPORARY) as folder:
            tempfile.tempdir = str(folder)
            yield
    except Exception as error:
        if isinstance(error, NotWrittenError) or not any(map(_out_of_room, _chain(error))):
            raise
        raise InputError(
            f"The disk is full: there is no room for temporary files in {place}. Free some space "
            "(`geoload cache --clear` may help), or set TMPDIR to a folder on a larger disk."
        ) from error
    finally:
        tempfile.tempdir = before


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__


def _out_of_room(error: BaseException) -> bool:
    full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
    return full or any(words in str(error) for words in (*NO_ROOM, "No usable temporary directory"))


def interrupted(error: BaseException) -> bool:
    """Look down the chain too: DuckDB, numba and imports wrap Ctrl-C in errors of their own."""
    return any(isinstance(cause, KeyboardInterrupt) for cause in _chain(error))


@contextmanager
def shown_progress() -> Iterator[None]:
    """Show a bar in a terminal, and a line for each twentieth of the job in a log."""
    if not sys.stderr.isatty():
        with progress.listen(_Lines()):
            yield
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    label = TextColumn("{task.description}", markup=False)
    columns = BarColumn(), TaskProgressColumn(), TimeElapsedColumn(), label
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=1)

        def show(text: str, share: float) -> None:
            if isinstance(text, progress.Notice):
                bar.console.print(text, markup=False, highlight=False)
            bar.update(task, description=text, completed=share)

        with progress.listen(show):
            yield


class _Lines:
    """Prints now and then, and every notice. A long job gets a line each minute."""

    def __init__(self) -> None:
        self._next, self._due = 0.01, time.monotonic() + 60

    def __call__(self, label: str, share: float) -> None:
        if (
            share >= self._next
            or isinstance(label, progress.Notice)
            or time.monotonic() > self._due
        ):
            self._next, self._due = share + 0.05, time.monotonic() + 60
            typer.echo(f"{share:4.0%} {label}", err=True)
