"""Train once, forecast daily or weekly."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from geoload.forecast import Forecast
from geoload.forecast.blend import OWN
from geoload.io.results.saved_models import write_model
from geoload.jobs.base_result import Result
from geoload.jobs.forecast.settings import ForecastSettings
from geoload.jobs.forecast.trained import Trained
from geoload.jobs.forecast.workflow import run_forecast
from geoload.jobs.signatures import method_takes


class Forecaster(BaseEstimator):
    """A model that is fitted once, and then applied to newer readings.

    Parameters
    ----------
    model, test_weeks, country, seed
        As in `run_forecast`.

    Attributes
    ----------
    forecast_
        After `fit`: the forecast from the end of the training readings, with its scores.

    Examples
    --------
    >>> from geoload.sample import sample_street
    >>> forecaster = Forecaster("median-days").fit(sample_street(weeks=3)[0])
    >>> forecaster.predict(sample_street(weeks=4)[0]).model
    'saved'
    """

    def __init__(
        self, model: str = "auto", test_weeks: int = 3, country: str | None = None, seed: int = 0
    ) -> None:
        self.model = model
        self.test_weeks = test_weeks
        self.country = country
        self.seed = seed

    @method_takes(ForecastSettings)
    def fit(self, readings: Any, zones: Any = None, **options: Any) -> "Forecaster":
        """Test and train on `readings`. An option given here takes the place of a parameter."""
        study = run_forecast(readings, zones, **self.get_params() | options)
        self.trained_, self.forecast_ = self._with_parameters(study.trained), study.forecast
        return self

    @method_takes(ForecastSettings)
    def predict(self, readings: Any, zones: Any = None, **options: Any) -> Forecast:
        """Forecast from the end of `readings`, and score the last forecast on them.

        That is the one of `fit`, or of the result that was loaded. Its `horizon` and `step` hold
        unless others are given.
        """
        check_is_fitted(self)
        options = {"test_weeks": self.test_weeks, "seed": self.seed} | options
        return run_forecast(readings, zones, forecaster=self.trained_, **options).forecast

    def save(self, path: str | Path) -> None:
        """Write weights and JSON to one file, by custom `forecaster.npz`."""
        check_is_fitted(self)
        write_model(self._with_parameters(self.trained_).saved(), Path(path))

    @classmethod
    def load(cls, path: str | os.PathLike | Result) -> Self:
        """Open a saved file, or take the models of a result or of its folder.

        A file that records no parameters gives the one model that it holds, or "auto" for a blend.
        """
        trained = Trained.of(path)
        first, *others = trained.blend.shares
        model = "auto" if others else first.removesuffix(OWN)
        forecaster = cls(model, country=trained.country, seed=trained.blend.seed)
        known = trained.parameters.keys() & forecaster.get_params().keys()
        forecaster.set_params(**{name: trained.parameters[name] for name in known})
        forecaster.trained_ = trained
        return forecaster

    def _with_parameters(self, trained: Trained) -> Trained:
        # A parameter search sets NumPy numbers, which JSON does not take.
        plain = {name: np.asarray(value).item() for name, value in self.get_params().items()}
        return replace(trained, parameters=plain)
