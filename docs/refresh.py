"""Write what follows from the product: options, QGIS tools, pictures and sample files.

With --text, only the first two.
"""

import base64
import re
import shutil
import sys
import tempfile
from pathlib import Path

from geoload.cli.engine import toolbox
from geoload.jobs.job_list import JOBS
from geoload.jobs.shared_options import ReadingFiles

DOCS = Path(__file__).parent


def options_page() -> str:
    commands = {name: job.options() for name, job in JOBS.items()}
    commands["inspect"] = ReadingFiles.options()
    used_by = {}
    for name, options in commands.items():
        for option in options:
            used_by.setdefault(option, []).append(f"`{name}`")
    groups = {}
    for option, names in used_by.items():
        groups.setdefault(", ".join(names), []).append(option)
    lines = [
        "# Options",
        "",
        "`make docs` writes this page. In Python, `--min-meters` is `min_meters`.",
    ]
    for names, options in groups.items():
        lines += ["", f"## {names}", "", "| Option | Meaning | Default | `--preset paper` |"]
        lines += ["|---|---|---|---|", *map(_row, options)]
    return "\n".join(lines) + "\n"


def _row(option) -> str:
    name = "READINGS" if option.name == "readings" else option.flag
    choices = f" One of {', '.join(f'`{c}`' for c in option.choices)}." if option.choices else ""
    many = " May be repeated." if option.many else ""
    default = "required" if option.required else _shown(option.default)
    return f"| `{name}` | {option.help}{choices}{many} | {default} | {_shown(option.paper)} |"


def _shown(value) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return "" if value in (None, ()) else str(value)


def main() -> None:
    (DOCS / "reference" / "options.md").write_text(options_page(), "utf-8")
    (DOCS.parent / "qgis_plugin" / "tools.json").write_text(toolbox(), "utf-8")
    if "--text" in sys.argv:
        return
    with tempfile.TemporaryDirectory() as scratch:
        sample, demo = Path(scratch, "sample"), Path(scratch, "demo")
        JOBS["sample"].execute(out=sample)
        (sample / "summary.json").unlink()
        shutil.copytree(sample, DOCS.parent / "sample_layers", dirs_exist_ok=True)
        JOBS["demo"].execute(out=demo)
        pictures = re.findall(r'png;base64,([^"]+)', (demo / "report.html").read_text("utf-8"))
    for name, picture in zip(
        ["zones", "types", "strata", None, "forecast"], pictures, strict=False
    ):
        if name:
            (DOCS / "images" / f"{name}.png").write_bytes(base64.b64decode(picture))


if __name__ == "__main__":
    main()
