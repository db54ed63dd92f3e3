"""A community's homes, cleaned so that no reading of the test part changes an earlier one."""

import pandas as pd

from geoload.core.errors import count
from geoload.core.excluded import NO_READINGS, exclude_each
from geoload.core.findings import Finding
from geoload.core.readings import HOUR, Readings
from geoload.jobs.ensemble.community import Community, check_size, complete, whole_hours
from geoload.prepare import common_end
from geoload.prepare.as_read import outliers_as_read
from geoload.prepare.dark import dark_onsets, find_dark
from geoload.prepare.estimates import common_swing, estimated
from geoload.prepare.outliers import find_outliers
from geoload.prepare.service import find_service


def community_of(
    raw: Readings, paper: bool, notes: list[Finding]
) -> tuple[Community, pd.DataFrame]:
    """Return today's homes at the readings' step, and the meters that do not count on their own."""
    check_size(len(raw.meter_ids), len(raw.times))
    read, per_hour = raw.to_frame(), HOUR // raw.step
    lit = _without_dark(read, per_hour)
    if dark := read.count().sum() - lit.count().sum():
        text = f"Took {count(dark, 'zero')} that many homes read together for missing."
        notes.append(Finding("common_zeros", text, readings=dark))
    if (end := common_end(Readings.from_frame(lit))) < raw.end:
        text = f"Few homes or none have readings after {end:%Y-%m-%d %H:%M}."
        notes.append(Finding("ragged_end", text, end=end))
    kw = read[read.index < end]
    blank = kw.columns[kw.isna().all()]
    reasons = {meter: raw.faults.get(meter, NO_READINGS) for meter in blank}
    check_size(kw.shape[1] - len(blank), len(kw))
    kw = _todays_homes(kw.drop(columns=blank), reasons)
    check_size(kw.shape[1], len(kw))
    kw, split = whole_hours(kw, raw.step)
    if kw.index[-1] + raw.step < end:
        text = "The readings end within an hour, so the forecast begins with that hour."
        notes.append(Finding("partial_last_hour", text))

    known, values = split * per_hour, kw.to_numpy().T
    spikes = find_outliers(values, per_hour).T
    if n := int(spikes.sum()):
        notes.append(Finding("spikes", f"Removed {count(n, 'reading')} as spikes.", readings=n))
    reviewed = _without_dark(kw.mask(spikes), per_hour)
    blind = kw.mask(outliers_as_read(values, per_hour, known).T)
    training, test = _without_dark(blind.iloc[:known], per_hour), blind.iloc[known:]
    community = complete(training, test, reviewed, per_hour, None if paper else _estimated)
    return community, exclude_each("cleaning", reasons)


def _without_dark(kw: pd.DataFrame, per_hour: int) -> pd.DataFrame:
    onsets = dark_onsets(Readings.from_frame(kw))
    return kw.mask(find_dark(kw.to_numpy().T.copy(), onsets, per_hour).T)


def _estimated(kw: pd.DataFrame) -> pd.DataFrame:
    return estimated(kw, common_swing(Readings.from_frame(kw)))


def _todays_homes(kw: pd.DataFrame, reasons: dict[str, Finding]) -> pd.DataFrame:
    """Continue each swapped meter under its first id, and drop the homes that have left."""
    service = find_service(Readings.from_frame(kw), kw.columns[:0])
    ended = service["end"][service["end"] < service["end"].max()].sort_values(ascending=False)
    starts, gone = service["start"].copy(), set(ended.index)
    for old, end in ended.items():
        if len(successors := starts.index[starts == end]):
            new = successors[0]
            starts = starts.drop(new)
            kw[old] = kw[old].where(kw.index < end, kw.pop(new))
            text = f'counted with "{old}", whose place it took on {end:%Y-%m-%d}'
            reasons[new] = Finding("successor", text, of=old, since=end)
            if new not in gone:
                gone.remove(old)
    left = [meter for meter in kw if meter in gone]
    for meter in left:
        text = f"out of service: no readings since {ended[meter]:%Y-%m-%d}"
        reasons[meter] = Finding("out_of_service", text, since=ended[meter])
    return kw.drop(columns=left)
