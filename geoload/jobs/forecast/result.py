"""The result of `geoload forecast`: its findings, files and report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import pandas as pd

from geoload.core.errors import count
from geoload.core.findings import Finding
from geoload.core.quantities import quantity
from geoload.core.readings import HOUR, WEEK_HOURS
from geoload.forecast import Forecast, History
from geoload.io.results.files import Content, Parts
from geoload.jobs.base_result import Contents, Result
from geoload.jobs.forecast import plots
from geoload.jobs.forecast.evidence import evidence_findings, evidence_section
from geoload.jobs.forecast.trained import Trained
from geoload.jobs.known_zones import KnownZones
from geoload.jobs.panel_curves import CURVES, curves_of, forecast_layer, zoning_of
from geoload.jobs.readings_report import (
    readings_section,
    readings_summary,
    reasons_table,
    with_suspects,
)
from geoload.jobs.zone_names import label, names_of
from geoload.prepare import Repaired
from geoload.report import Picture, Section, Table
from geoload.report.words import day

ZONES_SHOWN = 6
TOTAL = "All meters"
DEMAND = {
    "zone": ("Zone", ""),
    "peak_kw": ("Forecast peak, kW", ",.0f"),
    "demand_fc": ("Forecast demand factor", ".2f"),
}


@dataclass(frozen=True, eq=False, repr=False)
class ForecastStudy(Result):
    """A `forecast`, the `repaired` readings and the zones that it was made from, and its models."""

    repaired: Repaired
    known: KnownZones | None
    forecast: Forecast
    trained: Trained

    @property
    def zones(self) -> pd.Series:
        """The zone of each meter that has one."""
        return History(self.repaired.readings, self.known and self.known.meters).groups("zone")

    @property
    def zone_names(self) -> Mapping[int, str]:
        """The names of the user's districts."""
        return names_of(self.known.areas) if self.known else {}

    def headline(self) -> str:
        return _headline(self.forecast)

    def contents(self) -> Contents:
        return with_suspects(week_contents(self), self.repaired)


def week_contents(study: ForecastStudy) -> Contents:
    forecast = study.forecast
    files: dict[str, Content] = {
        CURVES: curves_of(study.repaired, study.zones, forecast),
        "forecast.parquet": Parts(forecast.meter_parts),
        "area_forecast.csv": forecast.area,
        "forecaster.npz": study.trained.saved(),
        "scores.csv": forecast.scores,
        "scores_by_week.csv": forecast.scores_by_week,
        "scores_in_detail.csv": forecast.scores_in_detail,
        "excluded.csv": forecast.excluded,
        "repairs.csv": study.repaired.repairs.reset_index(),
    }
    summary = readings_summary(study.repaired) | _summary(forecast)
    layer = pd.DataFrame()
    if study.known and len(forecast.zones):
        layer = forecast_layer(study.known.areas, study.zones, forecast)
        files["zone_forecast.csv"] = forecast.zones
        files["zone_forecast.gpkg"] = layer
        summary["zoning"] = zoning_of(study.known.meters["zone"])
    return Contents(
        title="Next week's load",
        findings=[_headline(forecast), *evidence_findings(forecast), *_joined(forecast.notes)],
        sections=[
            _forecast_section(study, layer),
            evidence_section(forecast),
            readings_section(study.repaired),
        ],
        summary=summary,
        files=files,
        zone_names=study.zone_names,
    )


def _joined(notes: Sequence[Finding]) -> list[Finding]:
    """Make one finding of a warning that is given for meters, for zones and for the area."""
    found: dict[str, list[Finding]] = {}
    for note in notes:
        found.setdefault(note.code if "level" in note.data else note, []).append(note)
    return [Finding(one[0].code, " ".join(one), **one[0].data) for one in found.values()]


def _summary(forecast: Forecast) -> dict[str, Any]:
    made = len(forecast.meter_ids)
    return {
        "counts": {"forecast": made, "not_forecast": len(forecast.excluded)},
        "model": forecast.model,
        "blend": dict(forecast.blend.shares),
        "forecast_start": forecast.area["timestamp"][0],
        "forecast_kwh": forecast.area["kw"].sum(),
        "forecast_peak_kw": forecast.area["kw"].max(),
        "held_out_weeks": forecast.origins,
        "relative_mae": forecast.scores.set_index("model")["relative_mae"].get(forecast.model),
        "neighbours": forecast.company.to_dict("records"),
        "forecast_notes": forecast.notes,
    }


def _headline(forecast: Forecast) -> Finding:
    area = forecast.area
    peak = area.loc[area["kw"].idxmax()]
    return Finding(
        "week_ahead",
        f"In the week from {day(area['timestamp'][0])}, the area of "
        f"{count(len(forecast.meter_ids), 'meter')} with a forecast should use "
        f"{quantity(area['kw'].sum(), 'Wh')}. The peak should come on "
        f"{peak['timestamp']:%A at %H:%M}, with {quantity(peak['kw'], 'W')} (p10 to p90: "
        f"{quantity(peak['kw_p10'], 'W')} to {quantity(peak['kw_p90'], 'W')}).",
        kwh=area["kw"].sum(),
        peak_kw=peak["kw"],
    )


def _forecast_section(study: ForecastStudy, layer: pd.DataFrame) -> Section:
    forecast = study.forecast
    zones = list(islice(forecast.zones.groupby("zone"), ZONES_SHOWN))
    recent_kw, names = _last_week(study), study.zone_names
    panels = [(TOTAL, recent_kw[TOTAL], forecast.area)]
    panels += [(label(zone, names), recent_kw[zone], rows) for zone, rows in zones]
    return Section(
        "Forecast",
        [
            Picture(
                plots.forecast_week(panels),
                f"Expected load by {forecast.blend}, after the last week of readings of the same "
                f"meters{', in all and for the largest zones' if zones else ''}. The band is "
                "meant to hold eight hours in ten.",
            ),
            Table(layer, DEMAND) if "demand_fc" in layer else None,
            f"Without a forecast: {count(len(forecast.excluded), 'meter')}."
            if len(forecast.excluded)
            else None,
            reasons_table(forecast.excluded),
        ],
    )


def _last_week(study: ForecastStudy) -> pd.DataFrame:
    account, made = study.repaired.account.as_now(WEEK_HOURS * HOUR), study.forecast.meter_ids
    shown = study.zones[study.zones.isin(study.forecast.zones["zone"].unique()[:ZONES_SHOWN])]
    return account.load(shown).join(account.load(pd.Series(TOTAL, made))).iloc[-WEEK_HOURS:]
