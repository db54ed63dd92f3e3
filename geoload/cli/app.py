"""The commands: each parses its options, calls one workflow and prints what it found."""

import io
import json
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

import geoload
from geoload.cli.headings import RESULT, HeadedCommand, HeadedGroup, grouped
from geoload.cli.parameters import with_options
from geoload.cli.running import load_job, plain_failures, shown_progress, tune_python
from geoload.core.errors import InputError
from geoload.jobs.inspect.settings import InspectSettings
from geoload.jobs.job import Job
from geoload.jobs.job_list import JOBS
from geoload.jobs.options import Option
from geoload.jobs.saving import Saving

app = typer.Typer(
    cls=HeadedGroup,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"geoload {geoload.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Load types, zones and week-ahead forecasts from smart-meter readings."""


def _execute(job: Job, **given: Any) -> None:
    with plain_failures(), shown_progress():
        load_job(job.name)
        findings = job.execute(**given)
    for finding in findings:
        typer.echo(f"- {finding}")
    typer.echo(f"Saved in {given['out']}")


def _inspect(as_json: bool | None, **given: Any) -> None:
    load_job("inspect")
    from geoload.core.workers import on_cluster
    from geoload.jobs.inspect.workflow import run_inspection

    with plain_failures(), on_cluster(given.pop("scheduler", None)):
        found = run_inspection(**given).found
    typer.echo(json.dumps(found.to_dict(), indent=2) if as_json else str(found))


_AS_JSON = Option("as_json", "flag", "Print JSON.", spelling="json")
_PLOT = Option("plot", "file", "Draw the coverage by meter and day in this PNG file.")
OPTIONS = {name: grouped(job.settings, Saving) for name, job in JOBS.items()}
# `inspect` prints what it finds, and needs no folder.
OPTIONS["inspect"] = grouped(InspectSettings) | {RESULT: [_AS_JSON, _PLOT]}

for _name, _job in JOBS.items():
    _work = _inspect if _name == "inspect" else partial(_execute, _job)
    app.command(_name, cls=HeadedCommand, help=_job.help)(with_options(_work, OPTIONS[_name]))


@app.command("cache")
def _cache(
    clear: Annotated[
        bool, typer.Option("--clear", help="Remove all that no running job uses.")
    ] = False,
) -> None:
    """List or remove the readings that are kept to make second runs quick."""
    from geoload.core.scratch import TEMPORARY, sweep
    from geoload.io.results import cache

    sweep(Path(tempfile.gettempdir()), TEMPORARY)
    if (root := cache.location()) is None:
        typer.echo(f"Nothing is kept, as {cache.SETTING} is off.")
        return
    try:
        if clear and root.is_dir():
            cache.clear()
        kept = cache.entries(root)
    except OSError as error:
        with plain_failures():
            raise InputError(f"{root} cannot be used ({error}). Remove it by hand.") from error
    for entry in kept:
        stage, size = entry.path.name.partition("-")[0], entry.size_bytes / 1e6
        typer.echo(f"{size:9,.1f} MB  {stage:7}  idle {entry.idle_days:2.0f} days  {entry.label}")
    total = f"{sum(entry.size_bytes for entry in kept) / 1e6:,.1f} MB" if kept else "Nothing"
    typer.echo(f"{total} is kept in {root}" + (", for running jobs." if clear and kept else "."))


def main() -> None:
    tune_python()
    # Redirected on Windows, output is in a code page that lacks most letters.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    app(prog_name="geoload")
