"""The table in which every step records the meters that it leaves out, and why."""

import json
from collections.abc import Mapping

import numpy as np
import pandas as pd

from geoload.core.findings import Finding, plain

COLUMNS = ["meter_id", "stage", "reason", "code", "data"]

COMMERCIAL = Finding("commercial", "marked as commercial")
NO_READINGS = Finding("no_readings", "no readings")


def exclude(stage: str, meter_ids: pd.Index, reason: Finding) -> pd.DataFrame:
    """List meters that are left out for one reason."""
    row = dict(zip(COLUMNS[1:], _row(stage, reason), strict=True))
    return pd.DataFrame({"meter_id": meter_ids, **row}).astype("str").reset_index(drop=True)


def exclude_each(stage: str, reasons: Mapping[str, Finding]) -> pd.DataFrame:
    """List meters that each have a reason of their own."""
    rows = [(meter, *_row(stage, reason)) for meter, reason in reasons.items()]
    return pd.DataFrame(rows, columns=COLUMNS).astype("str")


def exclude_where(
    stage: str, meter_ids: pd.Index, checks: Mapping[Finding, np.ndarray]
) -> pd.DataFrame:
    """List the meters that some check marks, each with the first such check's reason."""
    first = np.select([*map(np.asarray, checks.values())], range(len(checks)), -1)
    rows = pd.DataFrame([_row(stage, reason) for reason in checks], columns=COLUMNS[1:])
    table = rows.iloc[first[first >= 0]].assign(meter_id=meter_ids[first >= 0])
    return table[COLUMNS].astype("str").reset_index(drop=True)


def first_reasons(*tables: pd.DataFrame) -> pd.DataFrame:
    """Join tables of excluded meters so that each meter stands once, with its earliest reason."""
    joined = pd.concat([exclude_each("", {}), *tables])
    return joined.drop_duplicates("meter_id").reset_index(drop=True)


def _row(stage: str, reason: Finding) -> tuple[str, ...]:
    return stage, str(reason), reason.code, json.dumps(reason.data, default=plain)
