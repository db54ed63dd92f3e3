"""The parts of a report that say what was read, repaired and left out."""

from dataclasses import replace
from typing import Any

import pandas as pd

from geoload.core.errors import count
from geoload.core.findings import Finding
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
    "from_other_meters": "Estimated from meters that move alike, in gaps of up to two days",
    "from_last_week": "Copied from the week before, where no other meter could tell",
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
    number = suspects["meter_id"].nunique()
    which = f"Check {number:,} suspect meters, with these signs: {kinds}. The weightiest is"
    text = (
        f"{which if number > 1 else 'Check the suspect meter'} {first['meter_id']}. "
        f"{first['evidence']} suspects.csv has the evidence, and --exclude leaves meters out."
    )
    finding = Finding("suspect_meters", text, meters=number, weightiest=first["meter_id"])
    columns = {"meter_id": ("Meter", ""), "kind": ("Kind", ""), "evidence": ("Evidence", "")}
    section = Section(
        "Suspect meters",
        ["Their load counts in every sum until you exclude them.", Table(suspects, columns)],
    )
    *sections, last = contents.sections
    return replace(
        contents, findings=[*contents.findings, finding], sections=[*sections, section, last]
    )


def clock_findings(read_as: ReadAs) -> list[Finding]:
    if not read_as.stamps_timezone or "timezone" in read_as.options:
        return []
    text = f"Times are local, in the time zone of the meters: {read_as.timezone}."
    return [Finding("local_times", text, timezone=read_as.timezone)]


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
    """Count the meters of each code. Where its reasons quote ids or figures, show the first."""
    rows = excluded.groupby(["stage", "code"])["reason"].agg(["first", "nunique", "size"])
    rows["reason"] = rows["first"].where(rows["nunique"] == 1, "such as: " + rows["first"])
    rows = rows.sort_values("size", ascending=False, kind="stable").reset_index()
    return Table(rows, {"stage": ("Step", ""), "reason": ("Reason", ""), "size": ("Meters", ",")})


def left_out_sections(excluded: pd.DataFrame) -> list[Section]:
    """Return the section on the meters that took no part, if there are any."""
    return [Section("Meters left out", [reasons_table(excluded)])] if len(excluded) else []


def with_readings(contents: Contents, repaired: Repaired, excluded: pd.DataFrame) -> Contents:
    """Add what was read, which meters took no part, and which are suspect."""
    whole = replace(
        contents,
        sections=[*contents.sections, *left_out_sections(excluded), readings_section(repaired)],
        summary={**contents.summary, "excluded": len(excluded), **readings_summary(repaired)},
        files={**contents.files, "excluded.csv": excluded},
    )
    return with_suspects(whole, repaired)
