"""Fitted models as they are saved, with what they were trained on."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from geoload.core.errors import InputError
from geoload.core.findings import Finding
from geoload.forecast import Blend, History, Horizon
from geoload.forecast.blend import model_of
from geoload.forecast.interface import Prediction
from geoload.forecast.issued import Issued
from geoload.forecast.peaks import Peaks
from geoload.io.results.saved_models import SavedModel, read_model
from geoload.jobs.base_result import Result

KIND = "forecaster"
ISSUED = "issued"


@dataclass(frozen=True, eq=False)
class Trained:
    """A `blend` that has learnt from readings `until` some time, on the wall clock.

    `parameters` are those of the `Forecaster` that was fitted, if one was. `issued` is its last
    forecast, which files of the first release lack.
    """

    blend: Blend
    until: pd.Timestamp
    country: str | None
    had_weather: bool
    parameters: Mapping[str, Any] = field(default_factory=dict)
    issued: Issued | None = None

    @classmethod
    def on(cls, history: History, blend: Blend) -> Self:
        until = history.readings.end.tz_localize(None)
        return cls(blend, until, history.country, history.weather is not None)

    @classmethod
    def of(cls, source: Any) -> Self:
        """Take a saved file, a result or its folder, or a fitted `Forecaster`."""
        if not isinstance(source, str | os.PathLike):
            found = source.part(cls) if isinstance(source, Result) else source
            if isinstance(trained := getattr(found, "trained_", found), cls):
                return trained
            raise InputError(
                f"This {type(source).__name__} has no fitted forecaster. Give the result of "
                "run_forecast or run, its folder, or a Forecaster after `fit`."
            )
        saved = read_model(os.fspath(source), KIND)
        try:
            facts = saved.facts
            weights: dict[str, dict] = {name: {} for name in facts["shares"] if model_of(name)}
            weights[ISSUED] = {}
            for key, array in saved.arrays.items():
                name, _, part = key.partition("/")
                weights[name][part] = array
            issued = _issued(facts.get(ISSUED), weights.pop(ISSUED))
            blend = Blend(facts["shares"], weights, facts["seed"])
            until, parameters = pd.Timestamp(facts["until"]), dict(facts.get("parameters", {}))
            return cls(blend, until, facts["country"], facts["had_weather"], parameters, issued)
        except (LookupError, TypeError, ValueError) as error:
            raise InputError(
                f"{source} is damaged, or holds a model that this geoload lacks. Upgrade, or "
                "train anew."
            ) from error

    def saved(self) -> SavedModel:
        facts: dict[str, Any] = {
            "shares": dict(self.blend.shares),
            "seed": self.blend.seed,
            "until": self.until.isoformat(),
            "country": self.country,
            "had_weather": self.had_weather,
            "parameters": dict(self.parameters),
        }
        arrays = {
            f"{name}/{part}": array
            for name, weights in self.blend.weights.items()
            for part, array in weights.items()
        }
        if issued := self.issued:
            times = {
                "start": issued.start,
                "length": issued.horizon.length,
                "step": issued.horizon.step,
            }
            facts[ISSUED] = {name: time.isoformat() for name, time in times.items()}
            arrays |= {
                # JSON, since an array of text would give every id the room of the longest.
                f"{ISSUED}/meter_ids": np.frombuffer(
                    json.dumps([*issued.meter_ids]).encode(), np.uint8
                ),
                f"{ISSUED}/load": np.stack(issued.load),
                f"{ISSUED}/peaks": np.stack(issued.peaks),
            }
        return SavedModel(KIND, facts, arrays)

    def notes(self, with_weather: bool) -> list[Finding]:
        notes = [
            Finding(
                "saved_forecaster",
                f"The saved forecaster learnt from readings before {self.until:%Y-%m-%d %H:%M}.",
                until=self.until,
            )
        ]
        if self.had_weather and not with_weather:
            notes.append(
                Finding(
                    "weather_missing",
                    "It was trained with weather, and now forecasts without. Pass --weather.",
                )
            )
        if with_weather and not self.had_weather:
            notes.append(
                Finding(
                    "weather_unused",
                    "It was trained without weather, and so ignores it. Train anew to use it.",
                )
            )
        return notes


def _issued(facts: Mapping[str, str] | None, arrays: Mapping[str, np.ndarray]) -> Issued | None:
    if facts is None:
        return None
    return Issued(
        pd.Timestamp(facts["start"]),
        Horizon(pd.Timedelta(facts["length"]), pd.Timedelta(facts["step"])),
        pd.Index(json.loads(arrays["meter_ids"].tobytes()), "str", name="meter_id"),
        Prediction(*arrays["load"]),
        Peaks(*arrays["peaks"]),
    )
