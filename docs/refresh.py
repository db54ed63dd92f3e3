"""Write what follows from the product: options, columns, QGIS tools, headline figures and pictures.

It also writes the sample layers. With --text, it leaves those and the pictures as they are.
"""

import base64
import re
import shutil
import sys
import tempfile
from importlib import import_module
from itertools import groupby
from pathlib import Path

from typer.main import get_command

from geoload import open_result
from geoload.cli.app import OPTIONS, app
from geoload.cli.engine import toolbox
from geoload.cli.headings import COMMANDS, READING
from geoload.io.results.glossary import EVERY, glossary
from geoload.io.results.pictures import write_png
from geoload.jobs.job_list import JOBS
from geoload.report.maps import figure_of

DOCS = Path(__file__).parent


def options_page() -> str:
    reading = OPTIONS["inspect"][READING]
    lines = [
        "# Options",
        "",
        "`make docs` writes this page. In Python, `--min-meters` is `min_meters`. The",
        "[reading options](#reading-options) stand once, at the end.",
        "",
        "| Kind | Commands |",
        "|---|---|",
    ]
    for kind, names in COMMANDS.items():
        lines.append(f"| {kind} | {', '.join(f'[`{name}`](#{name})' for name in names)} |")
    for name in (name for names in COMMANDS.values() for name in names):
        lines += ["", f"## `{name}`", "", *_command(name, reading)]
    lines += ["", "## Reading options", "", *_table({"": reading})]
    return "\n".join(lines) + "\n"


def _command(name: str, reading: list) -> list[str]:
    command = get_command(app).commands[name]
    if name not in OPTIONS:
        return [command.help, *(f"`{one.opts[0]}`: {one.help}" for one in command.params)]
    groups = {heading: these for heading, these in OPTIONS[name].items() if these != reading}
    reads = " It also takes the [reading options](#reading-options)."
    return [command.help + reads * (groups != OPTIONS[name]), "", *_table(groups)]


def _table(groups: dict[str, list]) -> list[str]:
    rows = [["Option", "Meaning", "Default", "`--preset paper`"], ["---"] * 4]
    for heading, options in groups.items():
        rows += [[f"**{heading}**", "", "", ""]] * bool(heading) + [*map(_row, options)]
    preset = any(option.paper is not None for options in groups.values() for option in options)
    return [f"| {' | '.join(row if preset else row[:3])} |" for row in rows]


def _row(option) -> list[str]:
    name = "READINGS" if option.name == "readings" else option.flag
    choices = f" One of {', '.join(f'`{c}`' for c in option.choices)}." if option.choices else ""
    many = " May be repeated." if option.many else ""
    default = "required" if option.required else _shown(option.default)
    return [f"`{name}`", f"{option.help}{choices}{many}", default, _shown(option.paper)]


def _shown(value) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return "" if value in (None, ()) else str(value)


def columns_page() -> str:
    lines = [
        "# Columns",
        "",
        "What each column of a result's tables and layers means. `make docs` writes this page, and",
        "a [workbook](results.md#spreadsheets) has the same words. In a name, `*` stands for any",
        "text and `?` for one character. A share runs from 0 to 1.",
        "",
        "| Column | Unit | Meaning |",
        "|---|---|---|",
    ]
    for tables, entries in groupby(glossary(), lambda entry: entry.tables):
        heading = "In any table" if EVERY in tables else f"In {', '.join(tables)}"
        lines += [f"| **{heading}** | | |"] * (tables != (EVERY,))
        lines += [f"| `{one.column}` | {one.unit} | {one.meaning} |" for one in entries]
    return "\n".join(lines) + "\n"


def main() -> None:
    (DOCS / "reference" / "columns.md").write_text(columns_page(), "utf-8")
    (DOCS / "reference" / "options.md").write_text(options_page(), "utf-8")
    (DOCS.parent / "qgis_plugin" / "tools.json").write_text(toolbox(), "utf-8")
    sys.path.insert(0, str(DOCS.parent))
    import_module("benchmarks.page").renew_headlines()
    if "--text" in sys.argv:
        return
    with tempfile.TemporaryDirectory() as scratch:
        sample, demo = Path(scratch, "sample"), Path(scratch, "demo")
        JOBS["sample"].execute(out=sample)
        (sample / "summary.json").unlink()
        shutil.copytree(sample, DOCS.parent / "sample_layers", dirs_exist_ok=True)
        JOBS["demo"].execute(out=demo)
        page = (demo / "report.html").read_text("utf-8")
        write_png(figure_of(open_result(demo).plot()), DOCS / "images" / "zones.png")
    pictures = re.findall(r'png;base64,([^"]+)', page)
    (DOCS / "images" / "capacity.png").write_bytes(base64.b64decode(pictures[-2]))
    weeks = re.findall(r"(?s)<svg xmlns.*?</svg>", page)
    for name, drawing in zip(["types", "strata", "forecast"], weeks, strict=True):
        (DOCS / "images" / f"{name}.svg").write_text(drawing + "\n", "utf-8")


if __name__ == "__main__":
    main()
