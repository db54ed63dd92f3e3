"""The coming load for every meter and zone, and how well past weeks were forecast."""

from geoload.forecast.backtest import Plan
from geoload.forecast.blend import Blend
from geoload.forecast.history import History
from geoload.forecast.horizon import Horizon
from geoload.forecast.models.catalogue import MODELS
from geoload.forecast.week_ahead import Forecast, forecast_week

__all__ = ["MODELS", "Blend", "Forecast", "History", "Horizon", "Plan", "forecast_week"]
