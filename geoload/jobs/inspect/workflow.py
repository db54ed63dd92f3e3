"""How readings were understood, as a result with a report."""

from pathlib import Path
from typing import Any

from geoload import io
from geoload.io.results.pictures import check_png, write_png
from geoload.jobs.inspect.result import InspectionReport
from geoload.jobs.shared_options import Reading, ReadingFiles


def run_inspection(
    readings: Any, plot: str | Path | None = None, **options: Any
) -> InspectionReport:
    """Inspect the readings, and draw their coverage in the PNG file `plot`, if one is named."""
    if plot is not None:
        check_png(plot)
    settings = ReadingFiles.of(readings=readings, **options)
    result = InspectionReport(
        settings, io.inspect_readings(settings.sources, **settings.part(Reading))
    )
    if plot is not None:
        write_png(result.coverage().figure, plot)
    return result
