"""One LSTM for all meters, which corrects the regression."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.adam import adam

from geoload.core import progress
from geoload.forecast.corrected import corrected
from geoload.forecast.history import History
from geoload.forecast.interface import NORMAL_ERROR, QUANTILES, Predictor, Weights
from geoload.forecast.models import baselines
from geoload.forecast.repeatable import seeded, steady, torch_device
from geoload.forecast.signals import (
    BATCH,
    BORROWED_SIGNALS,
    DAYS_AHEAD,
    HOURS_AHEAD,
    ZONE_SIGNALS,
    Features,
)
from geoload.forecast.training_set import TrainingSet, training_set

STEPS = 48
"""Longer training fits the past weeks better, and the coming one no better."""

BATCH_WINDOWS, BATCH_HOURS = 64, 42
MAX_PASSES = 20
UNITS = 16
WIDTH = 32
HOURS_A_STEP = 3
LEARNING_RATE = 0.015
ADAM: dict[str, Any] = {
    "beta1": 0.6,
    "beta2": 0.95,
    "eps": 1e-8,
    "weight_decay": 0,
    "amsgrad": False,
    "maximize": False,
}
"""Its memory is short, or so few steps would overshoot."""

MEAN_LOSS = 0.25
"""The weight of squared error beside the pinball loss."""

PENALTY = 0.1
"""The pull of every gate towards zero, however long the history."""

SHORT_PENALTY = 0.5
"""More pull, divided by the weeks learnt from: many meters in one week are still one week."""

BORROWING_PENALTY = 0.1
"""The share of that pull on what a thin history borrows, since few examples borrow much."""


class LastHours(nn.Module):
    """Reads the last two days of the meter and of its neighbours, and tells how they go on.

    What a rise teaches holds for a fall, so the answer is the difference between the hours as
    they were and turned over. No drift of the past weeks can then be learnt.
    """

    def __init__(self) -> None:
        super().__init__()
        self.lstm = nn.LSTM(2 * HOURS_A_STEP, UNITS, batch_first=True)
        self.onward = nn.Linear(UNITS, 3, bias=False)
        nn.init.zeros_(self.onward.weight)

    def forward(self, hours: Tensor, context: Tensor) -> Tensor:
        """Return a correction for each coming hour of the `context`."""
        steps = hours.reshape(len(hours), -1, 2 * HOURS_A_STEP)
        upright, turned = self.lstm(torch.cat([steps, -steps]))[0][:, -1].chunk(2)
        by_day, by_hour = context[..., DAYS_AHEAD], context[..., HOURS_AHEAD]
        fading = torch.stack([by_hour**2, by_hour**0.5, by_day], dim=2) * context[..., :1]
        return (fading * self.onward(upright - turned)[:, None]).sum(dim=2)


class Corrector(nn.Module):
    """Reads the past a day per step, and decides for each coming hour each signal's weight.

    It can only weigh signals, not add load of its own. All meters share the same weather, so a
    free output would learn the few past weeks by heart. For the same reason the gates do not see
    the neighbours' signals, which would give the date away.
    """

    def __init__(self, day_size: int, signals: int, context: int, reads_hours: bool = True) -> None:
        super().__init__()
        self.own = signals - BORROWED_SIGNALS - ZONE_SIGNALS
        self.lstm = nn.LSTM(day_size, UNITS, batch_first=True)
        self.from_past = nn.Linear(UNITS, WIDTH)
        self.from_hour = nn.Linear(self.own + context, WIDTH)
        self.gates = nn.Linear(WIDTH, 2 * signals)
        self.widths = nn.Linear(WIDTH, 2)
        self.hours = LastHours() if reads_hours else None
        # Untrained, the network corrects nothing.
        for parameter in (*self.gates.parameters(), *self.widths.parameters()):
            nn.init.zeros_(parameter)

    @classmethod
    def of(cls, weights: Weights) -> Self:
        """Rebuild a trained network. One of 0.1.0 has fewer signals, and reads no hours."""
        signals = len(weights["gates.bias"]) // 2
        context = weights["from_hour.weight"].shape[1] - signals + BORROWED_SIGNALS + ZONE_SIGNALS
        with seeded(0):
            network = cls(
                weights["lstm.weight_ih_l0"].shape[1], signals, context, "lean" in weights
            )
        network.load_state_dict(
            {name: torch.tensor(weights[name]) for name in network.state_dict()}
        )
        return network

    def forward(
        self, days: Tensor, signals: Tensor, context: Tensor, hours: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return the corrections like a `Prediction`, but short of `to_mean`, and the gates."""
        past = self.from_past(self.lstm(days)[0][:, -1:])
        hour = torch.cat([2 * nn.functional.softsign(signals[..., : self.own]), context], dim=2)
        hidden = self.from_hour(hour).add_(past).relu_()
        gates = self.gates(hidden).unflatten(2, (2, -1))
        mean, median = (gates * signals[:, :, None]).sum(dim=3).unbind(2)
        if self.hours:
            onward = self.hours(hours, context)
            mean, median = mean + onward, median + onward
        spread = context[..., :1]
        widths = nn.functional.softplus(self.widths(hidden) + NORMAL_ERROR) * spread
        below, above = widths.unbind(2)
        return torch.stack([mean, median - below, median, median + above]), gates


def fit(history: History, seed: int) -> Weights:
    """Train on a bounded sample of past origins, for a bounded number of steps."""
    if (training := training_set(history, seed)) is None:
        return baselines.MEDIAN_DAYS.fit(history, seed)
    device = torch_device(history.device)
    with seeded(seed):
        network = Corrector(*(part.shape[2] for part in training.features[:3]))
    with steady(device):
        _train(network.to(device), training, device, np.random.default_rng(seed))
    weights = {name: tensor.cpu().numpy() for name, tensor in network.state_dict().items()}
    return weights | {"lean": training.lean}


def predictor(weights: Weights, history: History) -> Predictor:
    if "range" in weights:
        return baselines.MEDIAN_DAYS.predictor(weights, history)
    device = torch_device(history.device)
    network = Corrector.of(weights).to(device)

    def correct(features: Features) -> np.ndarray:
        meters = len(features.days)
        # Rounding depends on the size of a batch, so each is made full by repeating its meters.
        full = np.arange(BATCH) % meters
        with steady(device), torch.no_grad():
            inputs = (torch.from_numpy(part[full]).to(device) for part in features[:4])
            corrections = network(*inputs)[0][:, :meters].cpu().numpy()
        corrections[0] += features.to_mean
        return corrections

    return corrected(history, weights, correct)


def _train(
    network: Corrector, training: TrainingSet, device: torch.device, rng: np.random.Generator
) -> None:
    days, signals, context, last, to_mean, wanted, weights = (
        torch.from_numpy(part).to(device)
        for part in (*training.features[:5], training.wanted, training.weights)
    )
    pull = torch.full(signals.shape[2:], PENALTY + SHORT_PENALTY / training.weeks, device=device)
    pull[network.own : -ZONE_SIGNALS] *= BORROWING_PENALTY
    steps = min(STEPS, -(-MAX_PASSES * len(days) // BATCH_WINDOWS))
    windows = rng.permutation(np.resize(rng.permutation(len(days)), steps * BATCH_WINDOWS))
    drawn = 168 * windows[:, None] + rng.integers(168, size=(len(windows), BATCH_HOURS))
    batches = torch.from_numpy(drawn).to(device).split(BATCH_WINDOWS)
    descend = _adam([*network.parameters()])
    for step, hours in enumerate(progress.track(batches, "Training the network")):
        rows = hours[:, 0] // 168
        corrections, gates = network(
            days[rows], _pick(signals, hours), _pick(context, hours), last[rows]
        )
        losses = _loss(corrections, to_mean.take(hours), wanted.take(hours))
        loss = (weights.take(hours) * losses).mean()
        loss = loss + (pull * gates.square()).sum(dim=(2, 3)).mean()
        descend(loss, LEARNING_RATE * (1 - step / steps))


def _adam(parameters: list[Tensor]) -> Callable[[Tensor, float], None]:
    """Return a function that takes a step against a loss, at a learning rate.

    The class `Adam` would load torch's compiler, which takes longer than several trainings.
    """
    means, squares = ([torch.zeros_like(one) for one in parameters] for _ in range(2))
    steps = [one.new_zeros(()) for one in parameters]

    def descend(loss: Tensor, rate: float) -> None:
        loss.backward()
        nn.utils.clip_grad_norm_(parameters, 1.0)
        slopes: list[Any] = [one.grad for one in parameters]
        with torch.no_grad():
            adam(parameters, slopes, means, squares, [], steps, fused=True, lr=rate, **ADAM)
        for one in parameters:
            one.grad = None

    return descend


def _pick(features: Tensor, hours: Tensor) -> Tensor:
    """Take the features of some hours, which are numbered through all the windows."""
    return nn.functional.embedding(hours, features.flatten(0, 1))


def _loss(corrections: Tensor, to_mean: Tensor, wanted: Tensor) -> Tensor:
    """Pinball loss for the quantiles, and squared error, short of wild misses, for the mean."""
    errors = wanted - corrections[1:]
    pinball = errors * (errors.new_tensor(QUANTILES)[:, None, None] - (errors < 0).float())
    squared = nn.functional.huber_loss(
        corrections[0] + to_mean, wanted, reduction="none", delta=20.0
    )
    return pinball.sum(dim=0) + MEAN_LOSS * squared
