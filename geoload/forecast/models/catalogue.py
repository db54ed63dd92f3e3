"""The models by name."""

from dataclasses import dataclass
from importlib.util import find_spec
from pkgutil import resolve_name

from geoload.core.errors import InputError, count
from geoload.forecast.interface import Learner


@dataclass(frozen=True)
class Model:
    """Where a model's `Learner` is. It loads on use, since torch takes seconds to.

    `seconds_per_meter` is a fixed, rough cost of one week's forecast on a laptop. Being fixed, it
    lets `auto` choose alike on every computer. Pooled models learn from one `training_set`.
    """

    path: str
    seconds_per_meter: float
    reads_neighbours: bool = False
    max_meters: int | None = None
    is_pooled: bool = False

    @property
    def is_slow(self) -> bool:
        """Whether a test of some hundred meters keeps a user waiting."""
        return self.seconds_per_meter > 0.01

    @property
    def learner(self) -> Learner:
        return resolve_name(f"geoload.forecast.models.{self.path}")


AUTO = "auto"
BASELINES = {
    "last-week": Model("baselines:LAST_WEEK", 0),
    "mean-weeks": Model("baselines:MEAN_WEEKS", 0),
    "median-days": Model("baselines:MEDIAN_DAYS", 0),
}
BY_NAME = {
    "regression": Model("regression", 0.001, is_pooled=True),
    "lstm": Model("lstm", 0.001, reads_neighbours=True, is_pooled=True),
    "paper-lstm": Model("paper_lstm", 0.7, reads_neighbours=True, max_meters=10_000),
    "lightgbm": Model("lightgbm.learner", 0.001, reads_neighbours=True, is_pooled=True),
    "chronos": Model("chronos", 1.0),
    **BASELINES,
}
MODELS = (AUTO, *BY_NAME)


def has_chronos() -> bool:
    return find_spec("chronos") is not None


def check_model(name: str, meters: int) -> None:
    """Raise an InputError unless there is a model of this name for so many meters."""
    if name not in MODELS:
        raise InputError(f'There is no model "{name}". Pass --model with {", ".join(MODELS)}.')
    if name != AUTO and meters > (most := BY_NAME[name].max_meters or meters):
        raise InputError(
            f"{name} takes at most {count(most, 'meter')}, and the readings have {meters:,}. "
            "Pass --model auto."
        )
