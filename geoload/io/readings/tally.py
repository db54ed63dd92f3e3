"""What was irregular in the meters' rows: counted, and told in notes or refused."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import tzinfo

import numpy as np
import pandas as pd

from geoload.core.errors import InputError, count
from geoload.core.findings import Finding
from geoload.io.parse.clocks import as_index
from geoload.io.parse.stamps import HOUR
from geoload.io.readings.repeats import HOW_TO_LABEL

LONGEST_GAP = 3 * HOUR
"""A register's rise is spread evenly over a gap up to this long. More would flatten the day."""

_NOTES = {
    "stray_rows": "Left out {rows} dated far from all others",
    "repeated_rows": "Counted {rows} only once, because another row says the same",
    "conflicting_rows": "Took the mean where {rows} gave another value for the same meter and time",
    "overlapping_readings": "Took the mean where readings overlap, in {intervals}",
    "unequal_total": "Took the total where its tariffs add up to another value, in {intervals}",
    "repeated_hour": "Told the repeated daylight-saving hour apart by row order, for {stamps}",
    "coarse_rows": "Left out {rows} where a meter reports less often than every hour",
    "sparse_values": "Took the step from the values, which stand in only some rows, for {stamps}",
    "stamps_snapped": "Moved {stamps} onto the regular step nearby",
    "like_a_register": "Left {meters} blank whose values keep rising like a cumulative register",
    "no_register": "Left {meters} blank whose values fall too often for a register",
    "register_conflict": "Left out {stamps} at which a register has different totals",
    "register_glitch": "Left out {stamps} at which a register dips or soars and then goes on as "
    "before",
    "register_reset": "Left {steps} blank where a register was reset, rolled over or was swapped",
    "register_short_gap": "Spread a register's rise evenly over {gaps}",
    "register_long_gap": f"Left {{gaps}} of over {LONGEST_GAP // HOUR} h blank, without the "
    "register's rise",
}
_REFUSALS = {
    "like_a_register": "the values keep rising like a cumulative register ({}). "
    "Pass --cumulative to take their differences.",
    "no_register": "the values often fall, so they are no register's totals ({}). "
    "Drop --cumulative, or check --value-column.",
    "register_conflict": "many stamps have several totals ({}). "
    "Pass --id-column if they are of different meters, or give each register a column.",
    "conflicting in one file": "many stamps have several values ({}). "
    f"If the rows are of different meters, pass --id-column. {HOW_TO_LABEL}",
    "unequal_total": "rows of tariffs stand beside other rows that are not their total ({}). "
    + HOW_TO_LABEL,
}
_NOUNS = ("row", "stamp", "interval", "meter", "step", "gap")


@dataclass
class Tally:
    """How often each irregular thing was met, and its first meter and time."""

    counts: Counter[str] = field(default_factory=Counter)
    examples: dict[str, tuple[str, int]] = field(default_factory=dict)
    faults: dict[str, Finding] = field(default_factory=dict)
    """Why each meter that was left blank could not be read."""
    netted_kwh: float = 0.0
    """The import that export in the same interval cancelled."""
    meter: str = ""
    repeats: Counter[str] = field(default_factory=Counter)
    """The rows of each meter that repeat a stamp."""

    def add(self, what: str, times: np.ndarray) -> None:
        if len(times):
            self.counts[what] += len(times)
            if what in ("repeated_rows", "conflicting_rows"):
                self.repeats[self.meter] += len(times)
            self.examples.setdefault(what, (self.meter, int(times[0])))

    def leave_blank(self, fault: Finding, times: np.ndarray) -> None:
        self.add(fault.code, times[:1])
        self.faults[self.meter] = fault

    def take_over(self, other: "Tally") -> None:
        """Add what was met in later meters."""
        self.counts += other.counts
        self.examples = other.examples | self.examples
        self.faults |= other.faults
        self.netted_kwh += other.netted_kwh
        self.repeats.update(other.repeats)


def refuse_other_shapes(
    place: str, tally: Tally, meters: int, readings: int, zone: tzinfo | None
) -> None:
    """Refuse files in which something is too common to be a fault of some meters."""
    if tally.counts["coarse_rows"] and not readings:
        meter_id, fault = next(iter(tally.faults.items()))
        raise InputError(
            f'{place}: no meter is read often enough for a daily shape ("{meter_id}": {fault}). '
            "Export finer readings, or check --time-column."
        )
    half, many = (meters - 1) / 2, max(readings / 4, 24)
    limits = {"like_a_register": half, "no_register": half, "register_conflict": many}
    limits |= {"conflicting in one file": many, "unequal_total": max(readings / 16, 24)}
    for what, refusal in _REFUSALS.items():
        if tally.counts[what] > limits[what]:
            raise InputError(f"{place}: {refusal.format(_example(tally, what, zone))}")


def _example(tally: Tally, what: str, zone: tzinfo | None) -> str:
    meter_id, time = tally.examples[what]
    return f'first: meter "{meter_id}" at {as_index(np.array([time]), zone)[0]}'


def tally_notes(tally: Tally, zone: tzinfo | None) -> list[Finding]:
    notes = []
    for what, sentence in _NOTES.items():
        if number := tally.counts[what]:
            nouns = {f"{noun}s": count(number, noun) for noun in _NOUNS}
            text = f"{sentence.format(**nouns)} ({_example(tally, what, zone)})."
            notes.append(Finding(what, text, count=number, first_meter=tally.examples[what][0]))
    if zone is None and tally.counts["conflicting_rows"]:
        first = pd.Timestamp(tally.examples["conflicting_rows"][1], unit="us")
        if first.day_of_week == 6 and first.hour < 4:
            text = "If daylight saving repeats that hour, pass --timezone to keep both runs."
            notes.append(Finding("timezone_needed", text))
    return notes
