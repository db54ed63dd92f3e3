"""The paper's network, one per meter."""

from typing import Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from geoload.core.ids import is_among
from geoload.core.readings import DAY, WEEK_HOURS
from geoload.core.threads import tracked
from geoload.forecast.arrays import filled, mean_known
from geoload.forecast.history import History, is_ready
from geoload.forecast.interface import QUANTILES, Prediction, Predictor, Weights
from geoload.forecast.models.baselines import MEDIAN_DAYS
from geoload.forecast.neighbours import nearest_in_zone
from geoload.forecast.repeatable import seeded, steady, torch_device

NEIGHBOURS = 4
DROPOUT = 0.2
MAX_EPOCHS = 100
PATIENCE = 5
MOST_DAYS, TRAINING_SHARE = 1096, 2 / 3
"""The paper trains on two years and stops early on a third. Its fourth is our backtest."""

UNITS = 16
LEARNING_RATE = 0.01
BATCH_WINDOWS = 16
LEAST_DAYS = 7
"""Days with readings below which a meter gets the median of like days instead."""


class Network(nn.Module):
    """Two LSTM layers, dropout after each, and 168 outputs. A step reads so many `inputs`."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.inputs = inputs
        self.layers = nn.ModuleList(
            nn.LSTM(size, UNITS, batch_first=True) for size in (inputs, UNITS)
        )
        self.output = nn.Linear(UNITS, WEEK_HOURS)

    @classmethod
    def seeded(cls, inputs: int, seed: int, device: torch.device) -> Self:
        with seeded(seed):
            return cls(inputs).to(device)

    def forward(self, weeks: Tensor, dropout: torch.Generator | None = None) -> Tensor:
        """Map (windows, meters read, 168) to (windows, 168). Those of 0.1.0 step by the day."""
        hours_a_step = self.inputs // weeks.shape[1]
        steps = weeks.unflatten(2, (-1, hours_a_step)).transpose(1, 2).flatten(2)
        steps = _dropped(self.layers[0](steps)[0], dropout)
        return self.output(_dropped(self.layers[1](steps)[0][:, -1], dropout))


def _dropped(values: Tensor, draws: torch.Generator | None) -> Tensor:
    """Networks train side by side, so none may draw on torch's shared random numbers."""
    if draws is None:
        return values
    kept = torch.rand(values.shape, generator=draws) >= DROPOUT
    return values * (kept / (1 - DROPOUT)).to(values.device)


def fit(history: History, seed: int) -> Weights:
    """Train a network for each wanted meter that has enough readings.

    `meter_ids`, `level` and `span` have a row for every meter that a network may read. The other
    arrays have a row per network; `inputs` holds positions in `meter_ids`, its own meter first.
    """
    device, days = torch_device(history.device), min(history.days_read, MOST_DAYS)
    table = history.readings.between(history.readings.end - days * DAY).to_frame()
    table = table.loc[:, is_ready(history, table)]
    ids, kw = table.columns, history.by_day(table, days)
    days_read = (~np.isnan(kw)).any(axis=2).cumsum(axis=1)
    split = (days_read <= TRAINING_SHARE * days_read[:, -1:]).sum(axis=1)
    level, span = _scale(kw, split)
    inputs = np.arange(len(kw))[:, None]
    if history.has_neighbours:
        inputs = np.hstack([inputs, nearest_in_zone(history, ids, NEIGHBOURS)])
    # A meter that never changed has nothing to teach, and may come to life later.
    trained = (days_read[:, -1] >= LEAST_DAYS) & (span.ravel() > 0)
    inputs = inputs[trained & is_among(ids, ids if history.wanted is None else history.wanted)]

    def train(rows: np.ndarray) -> dict[str, np.ndarray]:
        series = _scaled(kw[rows], level[rows], span[rows])
        series[rows < 0] = np.nan
        network = Network.seeded(len(rows), seed, device)
        with steady(device):
            return _train(network, torch.from_numpy(series).to(device), split[rows[0]], seed)

    networks = [*tracked(train, inputs, "Training a network per meter")]
    return {
        **MEDIAN_DAYS.fit(history, seed),
        **{name: np.stack([one[name] for one in networks]) for name in next(iter(networks), ())},
        "meter_ids": np.array(ids.tolist(), dtype=str),
        "level": level,
        "span": span,
        "inputs": inputs,
    }


def predictor(weights: Weights, history: History) -> Predictor:
    """Give each meter's network its last week. A meter without one gets the median of like days."""
    device, fallback = torch_device(history.device), MEDIAN_DAYS.predictor(weights, history)
    ids, inputs = pd.Index(weights["meter_ids"]), weights["inputs"]
    if not len(inputs):
        return fallback
    learnt = _as_released(weights) if "entering.0" in weights else weights
    level, span, owners = weights["level"], weights["span"], ids[inputs[:, 0]]
    # The extra last row, like that of a neighbour who is no longer read, stays at its mean.
    recent = np.zeros((len(ids) + 1, 7, 24), np.float32)
    for read in history.readings.select(ids.intersection(history.readings.meter_ids)).blocks():
        at = ids.get_indexer(read.columns)
        recent[at] = filled(_scaled(history.by_day(read, 7), level[at], span[at]), 0)

    def forecast(network: Network, row: int) -> np.ndarray:
        network.load_state_dict({n: torch.tensor(learnt[n][row]) for n in network.state_dict()})
        with steady(device), torch.no_grad():
            last_week = torch.from_numpy(recent[inputs[row]]).flatten(1).to(device)
            week = network(last_week[None]).cpu().numpy().reshape(7, 24)
        (low, high), own = weights["offsets"][row], inputs[row, 0]
        return level[own] + span[own] * np.stack([week, week + low, week, week + high])

    def predict(block: pd.DataFrame) -> Prediction:
        weeks, found = np.stack(fallback(block)), owners.get_indexer(block.columns)
        network = Network.seeded(learnt["layers.0.weight_ih_l0"].shape[2], 0, device)
        for at in np.flatnonzero(found >= 0):
            weeks[:, at] = forecast(network, found[at])
        return Prediction(*weeks)

    return predict


def _as_released(weights: Weights) -> Weights:
    """Lay out the weights of 0.1.0 as torch does. Their last row was the bias."""
    gates = np.arange(4 * UNITS).reshape(4, UNITS)[[0, 1, 3, 2]].ravel()
    output = weights["output"].swapaxes(1, 2)
    found = {"output.weight": output[..., :-1], "output.bias": output[..., -1]}
    for layer in range(2):
        entering, recurrent = (
            weights[f"{name}.{layer}"].swapaxes(1, 2)[:, gates]
            for name in ("entering", "recurrent")
        )
        found |= {
            f"layers.{layer}.weight_ih_l0": entering[..., :-1],
            f"layers.{layer}.bias_ih_l0": entering[..., -1],
            f"layers.{layer}.weight_hh_l0": recurrent,
            f"layers.{layer}.bias_hh_l0": np.zeros_like(entering[..., -1]),
        }
    return found


def _scaled(kw: np.ndarray, level: np.ndarray, span: np.ndarray) -> np.ndarray:
    return (kw - level) / np.where(span > 0, span, 1)


def _scale(kw: np.ndarray, split: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean of each meter's training days, and its standard deviation."""
    training = np.where((np.arange(kw.shape[1]) < split[:, None])[..., None], kw, np.nan)
    varies = np.fmax.reduce(kw, axis=(1, 2)) > np.fmin.reduce(kw, axis=(1, 2))
    level, span = filled(mean_known(training, (1, 2)), 0), varies * np.nanstd(kw, axis=(1, 2))
    return level[:, None, None], span[:, None, None]


def _train(network: Network, series: Tensor, split: int, seed: int) -> dict[str, np.ndarray]:
    """Take (meters read, days, 24), the own first. Give the best weights, and the errors' range.

    Each day that was read is the origin of a window. Those before `split` train, and see nothing
    after it. The others validate.
    """
    own, draws = series[0], torch.Generator().manual_seed(seed)
    before = _weeks(nn.functional.pad(series.nan_to_num(), (0, 0, 7, 0))).transpose(0, 1)
    wanted, actual = (
        _weeks(nn.functional.pad(days, (0, 0, 0, 7), value=torch.nan))
        for days in (own[:split], own)
    )
    origins = (~own.isnan().all(dim=1)).nonzero().ravel().cpu()
    training, validation = origins[origins < split], origins[origins >= split]
    optimizer = torch.optim.Adam(network.parameters(), LEARNING_RATE, fused=True)
    least, waited = torch.inf, 0
    for _ in range(MAX_EPOCHS):
        for days in training[torch.randperm(len(training), generator=draws)].split(BATCH_WINDOWS):
            optimizer.zero_grad()
            _rmse(network(before[days], draws), wanted[days]).backward()
            optimizer.step()
        with torch.no_grad():
            guess = network(before[validation])
        if (error := float(_rmse(guess, actual[validation]))) < least:
            least, waited, errors = error, 0, (actual[validation] - guess).cpu()
            best = {name: one.cpu().numpy().copy() for name, one in network.state_dict().items()}
        elif (waited := waited + 1) == PATIENCE:
            break
    low, _, high = np.nanquantile(errors.numpy(), QUANTILES)
    return best | {"offsets": np.array([min(low, 0), max(high, 0)], np.float32)}


def _weeks(days: Tensor) -> Tensor:
    """View (..., days, 24) as the 168 hours from each day."""
    return days.flatten(-2).unfold(-1, WEEK_HOURS, 24)


def _rmse(guess: Tensor, actual: Tensor) -> Tensor:
    known = ~actual.isnan()
    squares = ((guess - actual.nan_to_num()) * known).square()
    # The root has no gradient at zero, where a constant meter ends up.
    return (squares.sum() / known.sum() + 1e-12).sqrt()
