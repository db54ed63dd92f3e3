"""Refuse zones that were edited by hand, whose figures would be those of other meters."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from geoload.core.errors import InputError
from geoload.io.results.edits import LAYER, edited_layers
from geoload.io.results.files import GEOPACKAGE
from geoload.jobs.panel_curves import zoning_of

WAYS = {
    "zones": "--districts {}`, which takes the polygons as they are",
    "meters": "--districts zone`, which takes each meter's zone as it stands there",
    "barriers": "--barrier {}`",
    "network": "--network {}`",
}
"""The options by which a new run takes in each edited layer."""


def check_is_result(source: str | os.PathLike) -> None:
    """Tell someone who gives a layer in place of a result folder how to use it."""
    file = Path(os.fspath(source).partition(LAYER)[0])
    if os.path.isfile(file) or file.suffix.lower() == ".gdb":  # noqa: PTH113  Never raises.
        raise InputError(
            f"{source} is a file, and a result folder is needed. To use a layer's polygons as "
            f'zones, run `geoload zones READINGS --meters METERS --districts "{source}" --out '
            "NEW`, and give NEW here. For geoload's own zones, give the folder that holds them."
        )


def check_unedited(folder: str, summary: Mapping[str, Any], meters: pd.DataFrame) -> None:
    """Refuse a folder whose layers have changed, and name the run that takes the changes in."""
    changed = edited_layers(Path(folder), summary, GEOPACKAGE, WAYS)
    # The first release has no checksums, and not every program dates what it changes.
    if not changed and "checksums" not in summary and not _has_its_zoning(meters, summary):
        changed = {"meters": f"{GEOPACKAGE}{LAYER}meters"}
    if not changed:
        return
    paths = {layer: f'"{Path(folder, source)}"' for layer, source in changed.items()}
    points = paths.get("meters", "METERS")
    ways = [f"`--meters {points} {WAYS[layer].format(path)}" for layer, path in paths.items()]
    if "meters" in changed and "in_zone" in meters:
        ways.append("`--districts name`, if it is the meters' names that you changed")
    raise InputError(
        f"{folder} was edited after geoload wrote it (layer {' and '.join(changed)}), so its "
        "figures may not be those of its zones. Work them out anew, and give the new folder "
        f"here: run `geoload zones` on the readings with {'; or with '.join(ways)}."
    )


def check_agree(areas: pd.DataFrame, meters: pd.DataFrame) -> None:
    """Refuse zones that do not have the meters which they count."""
    counted = sorted(zip(areas["zone"].fillna(0), areas["meters"].fillna(0), strict=True))
    if counted != sorted(meters["zone"].value_counts().items()):
        raise InputError(
            "These zones were edited: their meters are not those that their figures count. Work "
            "the figures out anew, with the polygons or the meters' column as --districts."
        )


def _has_its_zoning(meters: pd.DataFrame, summary: Mapping[str, Any]) -> bool:
    if not {"meter_id", "zone"} <= {*meters}:
        return False
    zones = meters.set_index("meter_id")["zone"]
    return "zoning" not in summary or summary["zoning"] == zoning_of(zones)
