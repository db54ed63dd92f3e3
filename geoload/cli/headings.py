"""The headings under which `--help` and the manual list the commands and their options."""

from inspect import get_annotations
from typing import Any

from typer.core import TyperCommand, TyperGroup

from geoload.jobs import shared_options as shared
from geoload.jobs.job_list import JOBS
from geoload.jobs.options import Option, Settings
from geoload.jobs.saving import Saving

Groups = dict[str, list[Option]]

_COMMANDS = {
    "The main job": ["run", "zones", "forecast"],
    "A planner's questions": [],
    "Modes without a map": ["bills", "households", "ensemble", "consumer"],
    "Tools": ["inspect", "demo", "sample", "cache"],
}
_LISTED = {name for names in _COMMANDS.values() for name in names}
COMMANDS = {
    heading: names or [name for name in JOBS if name not in _LISTED]
    for heading, names in _COMMANDS.items()
}

INPUT, READING, RESULT = "Input", "Reading", "Result"
_SHARED = {
    shared.WithWeather: "Weather and holidays",
    shared.FactOptions: "Zone facts",
    Saving: RESULT,
    shared.Seeded: "Running",
    shared.Computing: "Running",
    shared.Reading: READING,
}


def grouped(*settings: type[Settings]) -> Groups:
    """Sort options by the class that first declares them: inputs, a job's own, then shared ones."""
    found = [(_heading(one, option), option) for one in settings for option in one.options()]
    own = [job.title for job in JOBS.values()]
    groups = {
        heading: [option for under, option in found if under == heading]
        for heading in (INPUT, *own, *_SHARED.values())
    }
    return {heading: options for heading, options in groups.items() if options}


def _heading(settings: type[Settings], option: Option) -> str:
    *_, first = (cls for cls in settings.__mro__ if option.name in get_annotations(cls))
    job = JOBS.get(first.__module__.split(".")[2])
    return _SHARED.get(first) or (job.title if job and not option.is_input else INPUT)


# typer has headings only in its boxed help, which reads brackets as markup and is slow to load.
class HeadedCommand(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[Any]] = {}
        for parameter in self.params:
            heading = getattr(parameter, "rich_help_panel", None) or INPUT
            sections.setdefault(heading, []).append(parameter.get_help_record(ctx))
        for heading, rows in sections.items():
            with formatter.section(heading):
                formatter.write_dl(rows)


class HeadedGroup(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for heading, names in COMMANDS.items():
            with formatter.section(heading):
                formatter.write_dl(
                    [(name.ljust(width), self.commands[name].help) for name in names]
                )
