"""The load types in the findings, the files and the report."""

from collections.abc import Hashable, Mapping

import numpy as np
import pandas as pd

from geoload.cluster import Types
from geoload.core.errors import count
from geoload.core.findings import Finding
from geoload.core.ids import is_among
from geoload.jobs.zones import plots
from geoload.jobs.zones.selection import LOOSEST
from geoload.jobs.zones.zone_layers import Zones
from geoload.report import Section, Table, Weeks
from geoload.report.style import type_colours
from geoload.report.words import share

WEEKS_DRAWN = 5000
FEW_METERS = 50

SCALES = {
    "mean": "Typical weeks, where 1 is each meter's mean load",
    "range": "Typical weeks, scaled from 0 to 1",
    None: "Weeks",
}


def type_table(types: Types, zones: Zones) -> pd.DataFrame:
    isolated = zones.excluded["meter_id"][zones.excluded["stage"] == "proximity"]
    # Such meters passed the test of proximity, and were left out later.
    later = (zones.excluded["stage"] == "zones") | (zones.excluded["code"] == LOOSEST.code)
    near = zones.meters["zone"].notna() | is_among(
        zones.meters.index, zones.excluded["meter_id"][later]
    )
    counts = pd.DataFrame(
        {
            "stable": types.by_meter[types.stability == 1].value_counts(),
            "isolated": types.by_meter[isolated].value_counts(),
            "near": zones.meters["type"][near].value_counts(),
            "zoned": zones.meters.dropna(subset="zone")["type"].value_counts(),
            "zones": zones.zones["type"].value_counts(),
        }
    )
    table = types.table.join(counts.reindex(types.table.index).fillna(0).astype(int))
    return table.assign(colour=pd.Series(type_colours(zones.names))).reset_index()


def types_finding(types: Types) -> Finding:
    table = types.table
    if types.k == 1 and types.numbers_tried is not None:
        few = " So few meters may hide one." if table["meters"].sum() < FEW_METERS else ""
        return Finding(
            "load_types",
            f"The meters share one habit ({table['description'][0]}): no group of them has a "
            f"clearly different shape that returns on other weeks.{few} --k splits them anyway.",
            k=1,
        )
    shares = table["meters"] / table["meters"].sum()
    kinds = "; ".join(
        f"{words} ({share(shares[n], 1)})" for n, words in table["description"].items()
    )
    return Finding(
        "load_types",
        f"The meters fall into {count(types.k, 'load type')}: {kinds}.",
        k=types.k,
    )


def types_section(
    types: Types, by_type: pd.DataFrame, names: Mapping[Hashable, str], sweep: pd.DataFrame | None
) -> Section:
    may_change = types.k > 1 and len(types.changes) > 1
    columns = {
        "type": ("Type", ""),
        "description": ("Shape", ""),
        "meters": ("Meters", ","),
        **({"stable": ("Never change", ",")} if may_change else {}),
        "isolated": ("Isolated", ","),
        "zoned": ("In a zone", ","),
        "zones": ("Zones", ","),
        "rmse": ("RMSE", ".3f"),
        "smape": ("sMAPE, %", ".0f"),
    }
    area = np.average(types.means, axis=0, weights=types.table["weeks"])
    parts: list[str | Table | Weeks] = [
        _how_found(types),
        Weeks(
            plots.type_weeks(types.means, some_weeks(types), names, area),
            f"{SCALES[types.scaling]}: the mean of each type, with the range of the middle 80%. "
            "The thin line is the mean of all meters.",
        ),
        Table(by_type, columns, list(by_type["colour"])),
        "RMSE and sMAPE say how far a type's weeks lie from its centre.",
    ]
    if may_change:
        changes = types.changes.assign(share=types.changes["changed"] / types.changes["meters"])
        monthly = {
            "month": ("Month", ""),
            "meters": ("Meters", ","),
            "changed": ("Outside their usual type", ","),
            "share": ("Share", ".0%"),
        }
        parts.append(Table(changes.reset_index().astype({"month": "str"}), monthly))
    if sweep is not None:
        ranked = {
            "method": ("Method", ""),
            "k": ("k", "d"),
            "gamma": ("Gamma", "g"),
            "silhouette": ("Silhouette", ".3f"),
        }
        parts += ["The sweep, ranked under one distance:", Table(sweep, ranked)]
    return Section("Load types", parts)


def _how_found(types: Types) -> str:
    if types.scaling == "mean":
        text = (
            f"Types come from {types.method} clustering of each meter's typical weeks, season by "
            "season. A month is outside a meter's type if it is clearly nearer to what another "
            "type does in that month."
        )
    else:
        text = (
            f"Types come from {types.method} clustering of each meter's typical week in each "
            "month. A meter has the type of most of its months."
        )
    if types.numbers_tried is not None:
        text += (
            " Their number is the most that are distinct and return on another half of the "
            "readings."
        )
    if types.k > 1:
        text += (
            f" The silhouette is {types.silhouette:.2f}: near 1 the types are well apart, and "
            "near 0 they merge into each other."
        )
    return text


def some_weeks(types: Types) -> list[np.ndarray]:
    members = (np.flatnonzero(types.labels == label) for label in range(types.k))
    return [types.profiles.take(rows[:: 1 + len(rows) // WEEKS_DRAWN]) for rows in members]
