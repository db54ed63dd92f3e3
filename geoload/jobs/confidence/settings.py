"""The settings of `geoload confidence` and `geoload compare`."""

from dataclasses import dataclass
from typing import Any

from geoload.jobs.job import EXCLUDED, REPORT, Job, Output
from geoload.jobs.options import Settings, option
from geoload.jobs.shared_options import WithReadings, WithZones


@dataclass(frozen=True, kw_only=True)
class ConfidenceSettings(WithZones, WithReadings):
    """The settings of `geoload confidence`."""

    refits: int = option(
        "integer",
        "How often types and zones are drawn again. Each time takes about as long as the first.",
        20,
        minimum=2,
        maximum=1000,
        label="Number of refits",
    )
    seed: int = option(
        "integer",
        "Fixes which weeks are drawn.",
        0,
        minimum=0,
        maximum=2**31 - 1,
        advanced=True,
    )


@dataclass(frozen=True, kw_only=True)
class CompareSettings(Settings):
    """The settings of `geoload compare`."""

    before: Any = option(
        "folder",
        "The earlier result folder of `geoload zones` or `geoload run`.",
        required=True,
        label="Earlier result folder",
    )
    after: Any = option(
        "folder",
        "The later result folder. Its meters, types and CRS may differ.",
        required=True,
        label="Later result folder",
    )


def _layer(name: str, label: str) -> Output:
    return Output(name.upper(), label, f"{name}.gpkg", name)


JOBS = [
    Job(
        "confidence",
        "Confidence in zones",
        "Refit types and zones on resampled weeks, and map how surely each meter is in its zone.",
        ConfidenceSettings,
        "confidence:run_confidence",
        (
            _layer("zone_confidence", "Confidence per zone"),
            _layer("meter_confidence", "Confidence per meter"),
            EXCLUDED,
            REPORT,
        ),
    ),
    Job(
        "compare",
        "Compare two results",
        "Match the types and zones of two results, and show which meters and zones changed.",
        CompareSettings,
        "compare:run_compare",
        (
            _layer("zone_changes", "Changes per zone"),
            _layer("meter_changes", "Changes per meter"),
            REPORT,
        ),
    ),
]
