"""The types' mean weeks, read back from a result folder."""

from pathlib import Path

import pandas as pd

from geoload.core.errors import InputError
from geoload.core.readings import WEEK_HOURS


def read_type_weeks(folder: str | Path) -> pd.DataFrame:
    """Return a row per type and a column per hour of the week."""
    try:
        table = pd.read_csv(Path(folder) / "type_weeks.csv", dtype={"type": int, "value": float})
        weeks = table.pivot_table(index="type", columns="hour_of_week", values="value")
        return weeks[list(range(WEEK_HOURS))]
    except (OSError, ValueError, KeyError) as error:
        raise InputError(
            f"{folder} has no type_weeks.csv as geoload writes it, so its types cannot be "
            "matched. Draw its zones again with `geoload zones`."
        ) from error
