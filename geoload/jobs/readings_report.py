"""The parts of a report that say what was read, repaired and left out."""

from dataclasses import replace
from typing import Any

import pandas as pd

from geoload.core.errors import count
from geoload.jobs.base_result import Contents
from geoload.jobs.read_as import ReadAs
from geoload.prepare import Repaired
from geoload.report import Section, Table
from geoload.report.words import day

MOSTLY_MEASURED = 0.95
"""Below this share, the findings say that the rest is estimated."""
REPAIRS = {
    "read": "Read",
    "outliers": "Removed as spikes",
    "dark": "Zeros of a blackout or of padding, taken as gaps",
    "interpolated": "Interpolated, in gaps of up to an hour",
    "from_last_week": "Copied from the week before, in gaps of up to a day",
    "missing": "Still missing",
}


def readings_section(repaired: Repaired) -> Section:
    readings, repairs = repaired.readings, repaired.repairs
    totals = pd.DataFrame({"intervals": repairs.sum(), "meters": (repairs > 0).sum()})
    zone = readings.times.tz
    return Section(
        "Readings",
        [
            f"{count(len(readings.meter_ids), 'meter')}, from {day(readings.times[0])} to "
            f"{day(readings.times[-1])}. Times are "
            f"{f'in {zone}' if zone else 'the plain clock of the files'}.",
            Table(
                totals.assign(what=pd.Series(REPAIRS)),
                {"what": ("", ""), "intervals": ("Intervals", ","), "meters": ("Meters", ",")},
            ),
            *readings.notes,
        ],
    )


def with_suspects(contents: Contents, repaired: Repaired) -> Contents:
    """Name the meters that are hard to believe, in the findings, the report and a file."""
    suspects = repaired.suspects
    contents = replace(contents, files={**contents.files, "suspects.csv": suspects})
    if suspects.empty:
        return contents
    first = suspects.iloc[0]
    kinds = ", ".join(f"{kind} ({n:,})" for kind, n in suspects["kind"].value_counts().items())
    finding = (
        f"Check {count(suspects['meter_id'].nunique(), 'suspect meter')}: {kinds}. "
        f"The weightiest is {first['meter_id']}. {first['evidence']} "
        "suspects.csv lists them, and --exclude leaves meters out."
    )
    columns = {"meter_id": ("Meter", ""), "kind": ("Kind", ""), "evidence": ("Evidence", "")}
    section = Section(
        "Suspect meters",
        ["Their load counts in every sum until you exclude them.", Table(suspects, columns)],
    )
    *sections, last = contents.sections
    return replace(
        contents, findings=[*contents.findings, finding], sections=[*sections, section, last]
    )


def clock_findings(read_as: ReadAs) -> list[str]:
    if not read_as.stamps_timezone or "timezone" in read_as.options:
        return []
    return [f"Times are local, in the time zone of the meters: {read_as.timezone}."]


def readings_summary(repaired: Repaired) -> dict[str, Any]:
    readings = repaired.readings
    return {
        "start": readings.times[0],
        "end": readings.end,
        "timezone": readings.times.tz,
        "repairs": repaired.repairs.sum().to_dict(),
        "reading_notes": readings.notes,
    }


def reasons_table(excluded: pd.DataFrame) -> Table:
    # A reason may end by quoting a similar id, which would give each meter a row.
    kinds = excluded.assign(reason=excluded["reason"].str.replace(r', which .*"$', "", regex=True))
    rows = kinds.value_counts(["stage", "reason"]).reset_index()
    return Table(rows, {"stage": ("Step", ""), "reason": ("Reason", ""), "count": ("Meters", ",")})
