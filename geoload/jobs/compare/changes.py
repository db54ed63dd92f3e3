"""What differs between two results, once their types and zones are paired."""

import geopandas as gpd
import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from geoload.core.errors import InputError
from geoload.spatial.matching import renumbered

LEAST_OVERLAP = 0.25
"""Two zones that share less than this of their meters are different zones."""


def check_comparable(old: pd.DataFrame, new: pd.DataFrame) -> None:
    """Refuse the meters of two results that share no id, or whose types are no numbers."""
    if old.index.intersection(new.index).empty:
        raise InputError(
            f'The results have no meter id in common ("{old.index[0]}" against "{new.index[0]}"). '
            "Compare results of one area, with ids spelt alike."
        )
    if not all(pd.api.types.is_integer_dtype(side["type"].convert_dtypes()) for side in (old, new)):
        raise InputError("Only numbered types can be compared. Give find_zones whole numbers.")


def meter_changes(
    before: gpd.GeoDataFrame, after: gpd.GeoDataFrame, types: pd.DataFrame, zones: pd.DataFrame
) -> gpd.GeoDataFrame:
    """List every meter of either result with its `change`. `types` and `zones` are the pairs."""
    ids = before.index.union(after.index).rename("meter_id")
    table, differs = pd.DataFrame(index=ids), {}
    for name, pairs in (("type", types), ("zone", zones)):
        old, new = (side[name].astype("Int64").reindex(ids) for side in (before, after))
        table[f"old_{name}"], table[f"new_{name}"] = old, new
        differs[name] = _differ(old, new, pairs)
    cases = {
        "added": before.index.get_indexer(ids) < 0,
        "removed": after.index.get_indexer(ids) < 0,
        "type and zone": differs["type"] & differs["zone"],
        **differs,
    }
    table["change"] = np.select(list(cases.values()), list(cases), "same")
    gone = before.geometry[before.index.difference(after.index)].to_crs(after.crs)
    return gpd.GeoDataFrame(table, geometry=pd.concat([after.geometry, gone]).reindex(ids))


def zone_changes(
    before: gpd.GeoDataFrame, after: gpd.GeoDataFrame, types: pd.DataFrame, zones: pd.DataFrame
) -> gpd.GeoDataFrame:
    """List every zone of either result with its `change`, and its later outline if it has one."""
    old, new = (
        pd.DataFrame(side.reindex(columns=["zone", "type", "meters", "peak_kw"]))
        .astype({"zone": "Int64", "type": "Int64", "meters": "Int64"})
        .rename(columns={"peak_kw": "peak"})
        .add_prefix(prefix)
        for side, prefix in ((before, "old_"), (after, "new_"))
    )
    pairs = zones.rename(columns={"before": "old_zone", "after": "new_zone"})
    paired = new.merge(pairs.astype({"old_zone": "Int64"}), on="new_zone", how="left")
    table = paired.merge(old, on="old_zone", how="outer").sort_values(["new_zone", "old_zone"])
    table = table.reset_index(drop=True)
    kept = table.pop("kept").fillna(0).astype(int)
    table["joined"] = (table["new_meters"].fillna(0) - kept).astype(int)
    table["left"] = (table["old_meters"].fillna(0) - kept).astype(int)
    retyped = _differ(table["old_type"], table["new_type"], types)
    redrawn = (table["joined"] + table["left"] > 0).to_numpy()
    cases = {
        "new": table["old_zone"].isna().to_numpy(),
        "gone": table["new_zone"].isna().to_numpy(),
        "type and meters": retyped & redrawn,
        "type": retyped,
        "meters": redrawn,
    }
    table["change"] = np.select(list(cases.values()), list(cases), "same")
    outlines = [
        *after.set_index("zone").geometry[table["new_zone"].dropna()],
        *before.set_index("zone").geometry[table["old_zone"][cases["gone"]]].to_crs(after.crs),
    ]
    return gpd.GeoDataFrame(table, geometry=outlines, crs=after.crs)


def rand_index(meters: pd.DataFrame, name: str) -> float:
    """Say how alike the groups of `name` are: 1 if equal, 0 by chance (adjusted Rand index)."""
    both = meters[[f"old_{name}", f"new_{name}"]].dropna().to_numpy(int)
    return float(adjusted_rand_score(*both.T)) if len(both) else np.nan


def _differ(old: pd.Series, new: pd.Series, pairs: pd.DataFrame) -> np.ndarray:
    return ((old != renumbered(new, pairs)).fillna(old.notna() | new.notna())).to_numpy(bool)
