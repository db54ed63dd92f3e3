"""Where QGIS shows each job: its group in the toolbox, its tags, and its options by topic."""

from dataclasses import fields

from geoload.cli.headings import COMMANDS, grouped
from geoload.jobs.job import Job
from geoload.jobs.options import Option
from geoload.jobs.saving import Saving

_GROUPS = {
    "main": ["run"],
    "steps": ["inspect", "zones", "forecast"],
    "unmapped": COMMANDS["Modes without a map"],
    "setup": ["sample", "demo"],
}
_TAGS = {
    "run": "cluster, profile, segment, district, demand, predict, peak, skater, soft-dtw",
    "zones": "cluster, profile, segment, district, feeder, regionalization, skater, soft-dtw",
    "forecast": "predict, demand, peak, weather, time series",
    "inspect": "check, import, preview, csv, unit, layout",
    "addresses": "estimate, unmetered, building",
    "bills": "billing, cluster, tariff, consumption",
    "capacity": "transformer, feeder, rating, overload, headroom, scenario, heat pump, solar",
    "compare": "change, difference, before, after",
    "confidence": "bootstrap, uncertainty, stability",
    "consumer": "predict, household, short-term",
    "ensemble": "predict, building, day ahead",
    "hotspots": "moran, lisa, autocorrelation",
    "households": "survey, classify, heating",
    "maintenance": "planned outage, shutdown, schedule",
    "outage": "blackout, interruption, energy not supplied",
    "publish": "privacy, anonymize, open data, share",
    "unusual": "anomaly, outlier, commercial, tariff",
}
# The main dialog leaves these to scripts, and to the dialogs of the single steps.
_RARE_IN_MAIN = [
    *("mapped_only", "network", "type_names", "method", "min_months", "zone_rule", "compare_rules"),
    *("step", "test_weeks", "device", "pretrained", "weather_timezone"),
    *("connected_column", "bands_kwh", "scheduler", "preset", "seed", "encoding", "header_row"),
]


def group_of(job: Job) -> str:
    return next((group for group, names in _GROUPS.items() if job.name in names), "planning")


def tags_of(job: Job) -> list[str]:
    own = _TAGS.get(job.name, "example").split(", ")
    return [job.name, "smart meter", "electricity", "load", *own]


def topics_of(job: Job) -> dict[str, list[Option]]:
    """Sort options under the headings of `--help`. In each, they stand as they are declared."""
    declared = [item.name for one in (job.settings, Saving) for item in fields(one)]
    return {
        topic: sorted(options, key=lambda option: declared.index(option.name))
        for topic, options in grouped(job.settings, Saving).items()
    }


def hidden_of(job: Job) -> list[str]:
    """Name the options that this job's dialog leaves out, though others show them."""
    return _RARE_IN_MAIN if group_of(job) == "main" else []


def plain_of(job: Job) -> list[str]:
    """Name, in order, the options that a dialog shows above its advanced ones."""
    return [*job.plain] or [option.name for option in job.options() if not option.advanced]
