"""The paper's network, one per meter. Many are trained side by side as batched weights."""

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from geoload.core import progress
from geoload.forecast.arrays import filled, mean_known
from geoload.forecast.history import History, is_ready
from geoload.forecast.interface import QUANTILES, Prediction, Predictor, Weights
from geoload.forecast.models.baselines import MEDIAN_DAYS
from geoload.forecast.neighbours import nearest_in_zone
from geoload.forecast.repeatable import repeatable, torch_device

NEIGHBOURS = 4
DROPOUT = 0.2
MAX_EPOCHS = 100
PATIENCE = 5
TRAINING_SHARE = 2 / 3
"""The paper trains on 50% and stops early on 25%. Its last 25% is our backtest."""

UNITS = 16
LEARNING_RATE = 0.01
EPOCH_WINDOWS = 24
VALIDATION_WINDOWS = 12
SIDE_BY_SIDE = 64
LEAST_DAYS = 7
"""Days with readings below which a meter gets the median of like days instead."""


class Networks(nn.Module):
    """For each meter two LSTM layers, dropout after each, and 168 outputs. No weight is shared."""

    def __init__(self, meters: int, inputs: int) -> None:
        super().__init__()

        def weights(rows: int, columns: int) -> nn.Parameter:
            drawn = nn.init.xavier_uniform_(torch.empty(rows + 1, columns))
            return nn.Parameter(drawn.repeat(meters, 1, 1))

        self.entering = nn.ParameterList(weights(size, 4 * UNITS) for size in (inputs, UNITS))
        self.recurrent = nn.ParameterList(weights(UNITS - 1, 4 * UNITS) for _ in range(2))
        self.output = weights(UNITS, 168)

    def forward(self, days: Tensor) -> Tensor:
        """Map (meters, windows, 7, inputs) to (meters, windows, 168)."""
        for entering, recurrent in zip(self.entering, self.recurrent, strict=True):
            steps = _affine(days.flatten(1, 2), entering).unflatten(1, days.shape[1:3])
            days = nn.functional.dropout(_lstm(steps, recurrent), DROPOUT, self.training)
        return _affine(days[:, :, -1], self.output)


def _affine(values: Tensor, weights: Tensor) -> Tensor:
    """Multiply by each meter's weights, whose last row is the bias."""
    return nn.functional.pad(values, (0, 1), value=1.0) @ weights


def _lstm(steps: Tensor, recurrent: Tensor) -> Tensor:
    state = cell = steps.new_zeros(*steps.shape[:2], UNITS)
    states = []
    for step in steps.unbind(2):
        gates = torch.baddbmm(step, state, recurrent)
        enter, keep, show, _ = gates.sigmoid().chunk(4, dim=2)
        cell = keep * cell + enter * gates[..., -UNITS:].contiguous().tanh()
        state = show * cell.tanh()
        states.append(state)
    return torch.stack(states, dim=2)


def fit(history: History, seed: int) -> Weights:
    """Train a network for each meter that has enough readings.

    `meter_ids`, `level` and `span` have a row for every meter that a network may read. The other
    arrays have a row per network; `inputs` holds positions in `meter_ids`, its own meter first.
    """
    device = torch_device(history.device)
    table = history.readings.between(history.readings.times[-history.days * 24 :][0]).to_frame()
    table = table.loc[:, is_ready(history, table)]
    kw = history.by_day(table, history.days)
    days_read = (~np.isnan(kw)).any(axis=2).cumsum(axis=1)
    split = (days_read <= TRAINING_SHARE * days_read[:, -1:]).sum(axis=1)
    scaled, level, span = _scale(kw, split)
    inputs = np.arange(len(kw))[:, None]
    if history.has_neighbours:
        inputs = np.hstack([inputs, nearest_in_zone(history, table.columns, NEIGHBOURS)])

    # A meter that never changed has nothing to teach, and may come to life later.
    trained = np.flatnonzero((days_read[:, -1] >= LEAST_DAYS) & (span.ravel() > 0))
    parts = []
    for at in progress.track(range(0, len(trained), SIDE_BY_SIDE), "Training a network per meter"):
        rows = trained[at : at + SIDE_BY_SIDE]
        series = np.where((inputs[rows] >= 0)[..., None, None], scaled[inputs[rows]], np.nan)
        with repeatable(seed, device):
            parts.append(_train(torch.from_numpy(series).to(device), torch.from_numpy(split[rows])))
    learnt = {name: np.concatenate([p[name] for p in parts]) for name in next(iter(parts), ())}
    return {
        **MEDIAN_DAYS.fit(history, seed),
        **learnt,
        "meter_ids": np.array(table.columns.tolist(), dtype=str),
        "level": level,
        "span": span,
        "inputs": inputs[trained],
    }


def predictor(weights: Weights, history: History) -> Predictor:
    """Give each meter's network its last week. A meter without one gets the median of like days."""
    device = torch_device(history.device)
    fallback = MEDIAN_DAYS.predictor(weights, history)
    ids, inputs = pd.Index(weights["meter_ids"]), weights["inputs"]
    level, span, owners = weights["level"], weights["span"], ids[inputs[:, 0]]
    # The extra last row, like that of a neighbour who is no longer read, stays at its mean.
    recent = np.zeros((len(ids) + 1, 7, 24), np.float32)
    for read in history.readings.select(ids.intersection(history.readings.meter_ids)).blocks():
        at = ids.get_indexer(read.columns)
        recent[at] = filled(_scaled(history.by_day(read, 7), level[at], span[at]), 0)

    def predict(block: pd.DataFrame) -> Prediction:
        weeks = np.stack(fallback(block))
        found = owners.get_indexer(block.columns)
        if len(rows := found[found >= 0]):
            days = torch.from_numpy(recent[inputs[rows]]).transpose(1, 2).flatten(2)[:, None]
            with repeatable(0, device), torch.no_grad():
                networks = Networks(len(rows), days.shape[-1])
                names = networks.state_dict()
                networks.load_state_dict({n: torch.from_numpy(weights[n][rows]) for n in names})
                week = networks.to(device).eval()(days.to(device)).cpu().numpy().reshape(-1, 7, 24)
            low, high = weights["offsets"][rows].T[..., None, None]
            own = inputs[rows, 0]
            scaled = np.stack([week, week + low, week, week + high])
            weeks[:, found >= 0] = level[own] + span[own] * scaled
        return Prediction(*weeks)

    return predict


def _scaled(kw: np.ndarray, level: np.ndarray, span: np.ndarray) -> np.ndarray:
    return (kw - level) / np.where(span > 0, span, 1)


def _scale(kw: np.ndarray, split: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Centre each meter on the mean of its training days, and divide by its range."""
    training = np.where((np.arange(kw.shape[1]) < split[:, None])[..., None], kw, np.nan)
    level = mean_known(training, (1, 2))[:, None, None]
    span = (np.nanmax(kw, axis=(1, 2)) - np.nanmin(kw, axis=(1, 2)))[:, None, None]
    return _scaled(kw, level, span), filled(level, 0), span


def _train(series: Tensor, split: Tensor) -> dict[str, np.ndarray]:
    """Take (meters, variables, days, 24); give each meter's best weights and range of errors."""
    meters, variables, days, _ = series.shape
    read = ~series[:, 0].isnan().all(dim=2).cpu()
    early = torch.arange(days) < split[:, None]
    # Day d of the padded arrays starts the week before origin d, and the week after it.
    before = nn.functional.pad(series.nan_to_num().transpose(1, 2).flatten(2), (0, 0, 7, 0))
    after = nn.functional.pad(series[:, 0], (0, 0, 0, 7), value=torch.nan)
    late = ~nn.functional.pad(early, (0, 7)).to(series.device)
    after_early = after.masked_fill(late[..., None], torch.nan)
    networks = Networks(meters, variables * 24).to(series.device)
    optimizer = torch.optim.Adam(networks.parameters(), LEARNING_RATE, fused=True)

    validation = torch.multinomial((read & ~early).float(), VALIDATION_WINDOWS, replacement=True)
    checked = _weeks(before, validation)
    actual = _weeks(after, validation).flatten(2)
    best = {name: weights.clone() for name, weights in networks.state_dict().items()}
    least, waited = series.new_full((meters,), torch.inf), series.new_zeros(meters)
    for _ in range(MAX_EPOCHS):
        origins = torch.multinomial((read & early).float(), EPOCH_WINDOWS, replacement=True)
        optimizer.zero_grad()
        guess = networks.train()(_weeks(before, origins))
        _rmse(guess, _weeks(after_early, origins).flatten(2)).sum().backward()
        optimizer.step()
        with torch.no_grad():
            error = _rmse(networks.eval()(checked), actual)
        better = (error < least) & (waited < PATIENCE)
        least[better] = error[better]
        for name, weights in networks.state_dict().items():
            best[name][better] = weights[better]
        waited = torch.where(better, 0, waited + 1)
        if (waited >= PATIENCE).all():
            break
    networks.load_state_dict(best)
    errors = (actual - networks(checked).detach()).flatten(1).cpu()
    low, _, high = errors.nanquantile(torch.tensor(QUANTILES), dim=1)
    best["offsets"] = torch.stack([low.clamp(max=0), high.clamp(min=0)], dim=1)
    return {name: values.cpu().numpy() for name, values in best.items()}


def _weeks(days: Tensor, starts: Tensor) -> Tensor:
    return days[torch.arange(len(days))[:, None, None], starts[..., None] + torch.arange(7)]


def _rmse(guess: Tensor, actual: Tensor) -> Tensor:
    known = ~actual.isnan()
    squares = ((guess - actual.nan_to_num()) * known).square()
    # The root has no gradient at zero, where a constant meter ends up.
    return (squares.sum(dim=(1, 2)) / known.sum(dim=(1, 2)) + 1e-12).sqrt()
