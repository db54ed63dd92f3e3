"""The result of `geoload inspect`: its findings, files and report."""

from dataclasses import dataclass

import pandas as pd

from geoload.core.findings import Finding
from geoload.core.quantities import quantity
from geoload.io.readings.inspection import Inspection
from geoload.jobs.base_result import Contents, Result
from geoload.jobs.inspect.plots import coverage
from geoload.report import Picture, Section, Table


@dataclass(frozen=True, eq=False, repr=False)
class InspectionReport(Result):
    """What was `found` in the files."""

    found: Inspection

    def coverage(self) -> Picture:
        caption = "The share of each day's intervals that have a value."
        return Picture(coverage(self.found.coverage, self.found.meters), caption)

    def contents(self) -> Contents:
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
        facts = dict(self.found.facts())
        facts["Energy"] = (
            f"{quantity(self.found.import_kwh, 'Wh')} imported, "
            f"{quantity(self.found.export_kwh, 'Wh')} exported"
        )
        facts["Span"] += f". Step: {facts.pop('Step')}. Clock: {facts.pop('Clock')}"
        findings = [Finding(name.lower(), f"{name}: {text}") for name, text in facts.items()]
        findings += [Finding(n.code, f"Note: {n}", **n.data) for n in self.found.notes]
        several = len(files) > 1 and any(self.found.alone)
        alone = Table(files.dropna(subset="meters"), figures) if several else None
        return Contents(
            "How the readings were understood",
            findings,
            [
                Section("Coverage", [self.coverage()]),
                Section("Files", [Table(files, columns), alone]),
            ],
            summary={"inspection": self.found.to_dict()},
        )
