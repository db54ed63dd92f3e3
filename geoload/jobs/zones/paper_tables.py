"""What `--preset paper` adds to a result: the paper's Tables 2 to 5 and its Figure 4."""

import numpy as np
import pandas as pd

from geoload.cluster import Types
from geoload.core import progress
from geoload.core.readings import Readings
from geoload.jobs.zone_names import names_of
from geoload.jobs.zones import plots
from geoload.jobs.zones.types_report import some_weeks
from geoload.jobs.zones.zone_layers import Zones
from geoload.prepare.complete_months import complete_months, months_in_a_year
from geoload.report import Section, Table, Weeks

READINGS_A_MINUTE = 200e6

CONSTANCY = {
    "complete_months": ("Complete months in a row, each year", ""),
    "behaviour": ("Type", ""),
    "meters": ("Meters", ","),
    "share": ("Share", ".2%"),
}
TYPE = {"type": ("Type", "")}
PROXIMITY = TYPE | {
    "tested": ("Meters", ","),
    "isolated": ("Isolated", ","),
    "near": ("With neighbours", ","),
}
SPREAD = TYPE | {
    "rmse": ("RMSE", ".4f"),
    "smape": ("sMAPE, %", ".2f"),
    "near": ("Meters", ","),
    "share": ("Share", ".2%"),
}
ZONES = TYPE | {"near": ("Meters", ","), "zoned": ("In a zone", ","), "zones": ("Zones", ",")}


def announce(raw: Readings) -> None:
    """Two minutes go into comparing the methods, and the rest grows with the readings."""
    minutes = 2 + len(raw.meter_ids) * len(raw.times) / READINGS_A_MINUTE
    progress.expect(minutes, "--mapped-only with a part of the meter layer shortens it.")


def constancy(hourly: Readings, types: Types) -> pd.DataFrame:
    """Count the meters that have a type, by their complete months and by whether it changes."""
    counted = hourly.select(types.by_meter.index).map(complete_months, "Counting complete months")
    months = pd.concat(counted).reindex(types.by_meter.index)
    whole, constant = months == months_in_a_year(hourly.times), types.stability == 1
    groups = [
        ("constant", constant & whole),
        ("constant", constant & ~whole),
        ("variable", ~constant),
    ]
    rows = [(_span(months[some]), kind, some.sum(), some.mean()) for kind, some in groups]
    return pd.DataFrame(rows, columns=[*CONSTANCY]).query("meters > 0").reset_index(drop=True)


def _span(months: pd.Series) -> str:
    return " to ".join(dict.fromkeys(map(str, (months.min(), months.max()))))


def paper_section(
    by_months: pd.DataFrame,
    by_type: pd.DataFrame,
    types: Types,
    zones: Zones,
    radius_m: float,
) -> Section:
    near, own = by_type["near"], bool(names_of(zones.zones))
    by_type = by_type.assign(tested=near + by_type["isolated"], share=near / max(near.sum(), 1))
    area, colours = np.average(types.centres, 0, types.table["weeks"]), [*by_type["colour"]]
    return Section(
        "The paper's tables",
        [
            'Its Table 1 is the sweep under "Load types", and Figure 5 the map. Figure 6 is the '
            "tariff strata, where the meters are of the size of homes. Table 6 is the hold-out "
            + ("of drawn zones, which districts lack." if own else 'under "Tests against chance".'),
            Weeks(
                plots.type_weeks(types.centres, some_weeks(types), zones.names, area),
                "Figure 4. The centre of each type, over the middle 80% of its weeks. The thin "
                "line is the mean of the centres.",
            ),
            "Table 2. The meters that have a type, by whether it is the same in every month."
            + " The readings hold only one month." * (len(types.changes) < 2),
            Table(by_months, CONSTANCY),
            "Table 3. These districts are your own, so no meter is left out."
            if own
            else f"Table 3. Those kept, by whether they have neighbours within {radius_m:,.0f} m.",
            Table(by_type, PROXIMITY, colours),
            "Table 4. How far each type's weeks lie from its centre. "
            f"Type {types.loosest} is the loosest.",
            Table(by_type, SPREAD, colours),
            "Table 5. The districts in which each type stands out."
            if own
            else "Table 5. The zones of each type. One that is left out as the loosest has none.",
            Table(by_type, ZONES, colours),
        ],
    )
