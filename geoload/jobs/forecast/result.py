"""The result of `geoload forecast`: its findings, files and report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Self

import pandas as pd

from geoload.core.errors import count
from geoload.core.findings import Finding
from geoload.core.quantities import quantity
from geoload.core.readings import HOUR, WEEK_HOURS
from geoload.forecast import Forecast, History
from geoload.forecast.horizon import MINUTE, WEEK, spelt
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
from geoload.report import Section, Table
from geoload.report.words import day

ZONES_SHOWN = 6
TOTAL = "All meters"
PEAKS_SHOWN = 20
PEAKS = {
    "zone": ("Zone", ""),
    "peak_p50": ("Forecast peak, kW", ",.0f"),
    "peak_p10": ("p10, kW", ",.0f"),
    "peak_p90": ("p90, kW", ",.0f"),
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

    def issue(self) -> Self:
        """Let the trained models keep this forecast, for their next one to score."""
        return replace(self, trained=replace(self.trained, issued=self.forecast.issued()))

    def headline(self) -> str:
        return _headline(self.forecast)

    def plot(self) -> Any:
        """Draw the expected load of the area with its interval, and return the axes."""
        return self.forecast.plot()

    def contents(self) -> Contents:
        return with_suspects(week_contents(self), self.repaired)


def week_contents(study: ForecastStudy) -> Contents:
    forecast = study.forecast
    files: dict[str, Content] = {
        CURVES: curves_of(study.repaired, study.zones, forecast),
        "forecast.parquet": Parts(forecast.meter_parts),
        "area_forecast.csv": forecast.area,
        "peak_forecast.csv": forecast.peaks,
        "forecaster.npz": study.trained.saved(),
        "scores.csv": forecast.scores,
        "scores_by_week.csv": forecast.scores_by_week,
        "scores_in_detail.csv": forecast.scores_in_detail,
        "excluded.csv": forecast.excluded,
        "repairs.csv": study.repaired.repairs.reset_index(),
    }
    if len(forecast.smape_by_type):
        files["smape_by_type.csv"] = forecast.smape_by_type
    summary = readings_summary(study.repaired) | _summary(forecast)
    layer = pd.DataFrame()
    if study.known and len(forecast.zones):
        layer = forecast_layer(study.known.areas, study.zones, forecast)
        files["zone_forecast.csv"] = forecast.zones
        files["zone_forecast.gpkg"] = layer
        summary["zoning"] = zoning_of(study.known.meters["zone"])
    return Contents(
        title="Next week's load"
        if forecast.horizon.length == WEEK
        else f"The load of the next {forecast.horizon}",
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
        "forecast_start": forecast.start,
        "forecast_hours": forecast.horizon.length / HOUR,
        "forecast_step_minutes": forecast.horizon.step // MINUTE,
        "forecast_kwh": forecast.energy_kwh,
        "forecast_peak_kw": forecast.peaks_of("area")["peak_p50"].item(),
        "held_out_weeks": forecast.origins,
        "relative_mae": forecast.scores.set_index("model")["relative_mae"].get(forecast.model),
        "neighbours": forecast.company.to_dict("records"),
        "forecast_notes": forecast.notes,
    }


def _headline(forecast: Forecast) -> Finding:
    area, horizon, start = forecast.area, forecast.horizon, forecast.start
    peak = forecast.peaks_of("area").iloc[0].astype(float)
    low, median, high = (quantity(kw, "W") for kw in peak)
    time = area["timestamp"][area["kw"].idxmax()]
    when = f"{time:%A}" + f" {time.day} {time:%B}" * (horizon.weeks > 1)
    since = day(start) + f" at {start:%H:%M}" * bool(start.hour)
    over = f" over {spelt(horizon.step)}" * (horizon.step < HOUR)
    return Finding(
        "week_ahead",
        f"In the {horizon} from {since}, the area of {count(len(forecast.meter_ids), 'meter')} "
        f"with a forecast should use {quantity(forecast.energy_kwh, 'Wh')}. Its peak{over} should "
        f"be {median} (p10 to p90: {low} to {high}), most likely on {when} at {time:%H:%M}.",
        kwh=forecast.energy_kwh,
        **peak,
    )


def _forecast_section(study: ForecastStudy, layer: pd.DataFrame) -> Section:
    forecast = study.forecast
    zones = list(islice(forecast.zones.groupby("zone"), ZONES_SHOWN))
    recent_kw, names = _last_readings(study), study.zone_names
    panels = [(TOTAL, recent_kw[TOTAL], forecast.area)]
    panels += [(label(zone, names), recent_kw[zone], rows) for zone, rows in zones]
    highest = layer.nlargest(PEAKS_SHOWN, "peak_p50") if len(layer) else layer
    return Section(
        "Forecast",
        [
            plots.forecast_week(
                panels,
                forecast.horizon.step,
                f"Expected load by {forecast.blend} (blue), after the last load of the same "
                f"meters{', in all and for the largest zones' if zones else ''}. That is grey, and "
                "estimated in hours without readings. The band is meant to hold eight values in "
                "ten. A real peak lies above the expected load.",
            ),
            "The zones with the highest peaks. One peak in ten should exceed its p90."
            if len(layer)
            else None,
            Table(highest, {name: how for name, how in PEAKS.items() if name in layer})
            if len(layer)
            else None,
            f"Without a forecast: {count(len(forecast.excluded), 'meter')}."
            if len(forecast.excluded)
            else None,
            reasons_table(forecast.excluded),
        ],
    )


def _last_readings(study: ForecastStudy) -> pd.DataFrame:
    """Return the hourly load of the last week, or of fewer days before a short forecast."""
    forecast = study.forecast
    hours = min(WEEK_HOURS, 3 * max(forecast.horizon.hours, 8))
    account = study.repaired.account.as_now(hours * HOUR)
    shown = study.zones[study.zones.isin(forecast.zones["zone"].unique()[:ZONES_SHOWN])]
    return (
        account.load(shown).join(account.load(pd.Series(TOTAL, forecast.meter_ids))).iloc[-hours:]
    )
