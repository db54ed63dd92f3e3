import re

from typer.testing import CliRunner

from geoload.cli.app import app
from geoload.jobs.job_list import JOBS


def sections(*command):
    """Return the commands or options that the help lists under each heading."""
    text = CliRunner().invoke(app, [*command, "--help"]).output
    found = re.findall(r"(?m)^(\S.*):\n((?:  .*\n)+)", text)
    return {heading: re.findall(r"(?m)^  (\S+)", rows) for heading, rows in found}


def test_each_command_stands_under_one_heading():
    listed = sections()
    del listed["Options"]
    assert sorted(name for names in listed.values() for name in names) == sorted([*JOBS, "cache"])
    assert listed["The main job"] == ["run", "zones", "forecast"]
    assert "outage" in listed["A planner's questions"]


def test_each_option_stands_under_the_heading_of_its_step():
    listed = sections("run")
    under = {flag: heading for heading, flags in listed.items() for flag in flags}
    assert sum(map(len, listed.values())) == len(under) == len(JOBS["run"].options())
    assert [under[flag] for flag in ("--meters", "--k", "--model", "--unit", "--out")] == [
        "Input",
        "Load types and zones",
        "Forecast next week",
        "Reading",
        "Result",
    ]


def test_brackets_in_what_a_user_typed_are_shown_as_typed():
    assert "--[bold]x[/y]" in CliRunner().invoke(app, ["run", "--[bold]x[/y]"]).output
