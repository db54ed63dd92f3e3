"""What the panel tells about a selected zone or meter."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from qgis.core import QgsFeature

from .results import CURVES, Curve, Result


@dataclass(frozen=True)
class Selected:
    """A "zone" or a "meter", with those of its attributes that are not null, and its curves."""

    kind: str
    values: dict[str, Any]
    curves: dict[str, Curve]
    in_districts: bool
    """Among zones that geoload drew, a meter's `name` is a column of the user's own."""

    @classmethod
    def of(cls, feature: QgsFeature, result: Result) -> Selected | None:
        # A shapefile may hold zone 1 as 1.0.
        values = {
            name: int(one) if isinstance(one, float) and one.is_integer() else one
            for name, one in feature.attributeMap().items()
            if isinstance(one, (int, float, str))
        }
        kind, key = ("meter", "meter_id") if "meter_id" in values else ("zone", "zone")
        if key not in values:
            return None
        curves = result.curves(kind, str(values[key])) if result.has(CURVES) else {}
        in_districts = "in_zone" in values or bool(result.summary["settings"].get("districts"))
        return cls(kind, values, curves, in_districts)

    @property
    def name(self) -> str:
        if self.kind == "meter":
            return f"Meter {self.values['meter_id']}"
        name = str(self.values.get("name", self.values["zone"]))
        return f"Zone {name}" if name.isdigit() else name

    def title(self, type_words: str) -> str:
        values = self.values
        if self.kind == "zone":
            where = f" with {values['meters']:,} meters" if "meters" in values else ""
        else:
            name = values.get("name") if self.in_districts else None
            where = f" in {name or 'zone ' + str(values['zone'])}" if "zone" in values else ""
        excluded = f"Excluded: {values['reason']}" if values.get("reason") else ""
        return " · ".join(filter(None, [self.name + where, type_words, excluded]))

    @property
    def is_asset(self) -> bool:
        """Whether it is a row of the capacity check, and not a meter with a rating of its own."""
        return "state" in self.values and "export_kw" in self.values

    @property
    def rating_kw(self) -> float | None:
        return self.values.get("rating_kw") if self.is_asset else None

    @property
    def loading(self) -> float | None:
        return self.values.get("loading") if self.is_asset else None

    @property
    def is_ranked(self) -> bool:
        """Whether it is a row of the unusual customers."""
        return {"rank", "score", "lead"} <= set(self.values)

    def facts(self) -> str:
        """Say how it is loaded, or how unusual it is."""
        values = self.values
        if self.is_ranked:
            verdict = f"A lead: {values.get('sign')}" if values["lead"] else "No lead"
            rank = f"rank {values['rank']:,}, score {values['score']:.2f}"
            return f"{verdict} ({rank}). {values.get('evidence', '')}"
        if not self.is_asset:
            return ""
        peak = f"peak {in_kw(values.get('peak_kw', 0))} kW at {values.get('peak_time', 'no time')}"
        if values["export_kw"] > values.get("peak_kw", 0):
            peak = f"highest export {in_kw(values['export_kw'])} kW"
        text = f"{values['state'].capitalize()}: {peak}"
        if self.rating_kw and self.loading is not None:
            text += f", {self.loading:.0%} of its rating of {in_kw(self.rating_kw)} kW"
        if values.get("hours_over"):
            text += f", and {values['hours_over']:,.4g} h over it"
        return f"{text}."


def in_kw(kw: float) -> str:
    return f"{kw:,.{2 if abs(kw) < 10 else 0}f}"
