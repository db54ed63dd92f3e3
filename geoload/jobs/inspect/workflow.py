"""How readings were understood, as a result with a report."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from geoload import io
from geoload.io.readings.inspection import Inspection
from geoload.io.results.pictures import check_png, write_png
from geoload.jobs.base_result import Contents, Result
from geoload.jobs.shared_options import Reading, ReadingFiles

if TYPE_CHECKING:
    from geoload.report import Picture


@dataclass(frozen=True, eq=False, repr=False)
class Inspected(Result):
    """What was `found` in the files."""

    found: Inspection

    def coverage(self) -> "Picture":
        from geoload.jobs.inspect.plots import coverage
        from geoload.report import Picture

        caption = "The share of each day's intervals that have a value."
        return Picture(coverage(self.found.coverage, self.found.meters), caption)

    def contents(self) -> Contents:
        from geoload.report import Section, Table

        files = pd.DataFrame(self.found.to_dict()["files"])
        files["columns"] = [file.roles() for file in self.found.files]
        columns = {
            "name": ("File", ""),
            "shape": ("Shape", ""),
            "rows": ("Rows", ","),
            "columns": ("Columns", ""),
            "unit": ("Unit", ""),
            "stamp": ("Stamps mark the", ""),
        }
        figures = {
            "name": ("File", ""),
            "meters": ("Meters", ",.0f"),
            "first": ("From", ".10"),
            "last": ("To", ".10"),
            "step_minutes": ("Step, min", "g"),
            "clock": ("Clock", ""),
            "missing_share": ("Missing", ".1%"),
            "import_kwh": ("Import, kWh", ",.1f"),
            "export_kwh": ("Export, kWh", ",.1f"),
        }
        several = len(files) > 1 and any(self.found.alone)
        alone = Table(files.dropna(subset="meters"), figures) if several else None
        return Contents(
            "How the readings were understood",
            [f"{heading}: {text}" for heading, text in self.found.facts()],
            [
                Section("Coverage", [self.coverage()]),
                Section("Files", [Table(files, columns), alone]),
            ],
            summary={"inspection": self.found.to_dict()},
        )


def run_inspection(readings: Any, plot: str | Path | None = None, **options: Any) -> Inspected:
    """Inspect the readings, and draw their coverage in the PNG file `plot`, if one is named."""
    if plot is not None:
        check_png(plot)
    settings = ReadingFiles.of(readings=readings, **options)
    result = Inspected(settings, io.inspect_readings(settings.readings, **settings.part(Reading)))
    if plot is not None:
        write_png(result.coverage().figure, plot)
    return result
