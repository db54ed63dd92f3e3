"""The MLP and the LSTM. Each has an output per half-hour, and learns by absolute error."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import nn

BATCH, EPOCHS, LSTM_UNITS = 128, 30, 16
FIRST_WEIGHT = 4
"""The next half-hour has the smallest errors, and would otherwise be neglected."""


class Network(nn.Module):
    """Dense layers beside a linear path. With `lags`, an LSTM reads those columns first."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        dense: Sequence[int],
        lags: Sequence[int] = (),
        lstm_layers: int = 1,
    ) -> None:
        super().__init__()
        self.lags = list(lags)
        self.lstm = nn.LSTM(1, LSTM_UNITS, lstm_layers, batch_first=True) if lags else None
        self.dense, width = nn.Sequential(), inputs + (LSTM_UNITS if lags else 0)
        for neurons in dense:
            self.dense.extend([nn.Linear(width, neurons), nn.ReLU()])
            width = neurons
        self.dense.append(nn.Linear(width, outputs))
        self.linear = nn.Linear(inputs, outputs, bias=False)
        nn.init.zeros_(self.linear.weight)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        if self.lstm is None:
            return self.linear(x) + self.dense(x)
        memory = self.lstm(x[:, self.lags, None])[0][:, -1]
        return self.linear(x) + self.dense(torch.cat([x, memory], dim=1))


def count_steps(rows: int, fewest: int, most: int) -> int:
    """Return the steps that make thirty epochs, within limits."""
    return min(most, max(fewest, EPOCHS * rows // BATCH))


def draw_batches(rows: int, fewest_steps: int, most_steps: int) -> torch.Tensor:
    """Return the rows that each step of training learns from."""
    return torch.randint(rows, (count_steps(rows, fewest_steps, most_steps), BATCH))


def train(
    network: nn.Module,
    x: np.ndarray,
    y: np.ndarray,
    batches: torch.Tensor,
    first_weight: int = FIRST_WEIGHT,
) -> Callable[[np.ndarray], np.ndarray]:
    """Train on the targets that are not NaN, and return the function that predicts."""
    centre, spread = x.mean(axis=0), np.maximum(x.std(axis=0), 0.05)
    level, scale = np.nanmedian(y), max(float(np.nanstd(y)), 0.05)
    inputs = torch.tensor((x - centre) / spread, dtype=torch.float32)
    targets = torch.tensor((y - level) / scale, dtype=torch.float32)
    stress = torch.where(torch.arange(y.shape[1]) == 0, first_weight, 1)
    weights = ~targets.isnan() * stress / targets[:BATCH].numel()
    targets = targets.nan_to_num()
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.1, fused=True)
    for step, rows in enumerate(batches):
        optimizer.param_groups[0]["lr"] = 0.015 * (1 - step / len(batches))
        optimizer.zero_grad()
        ((network(inputs[rows]) - targets[rows]).abs() * weights[rows]).sum().backward()
        optimizer.step()

    def predict(new: np.ndarray) -> np.ndarray:
        with torch.no_grad():
            standard = torch.tensor((new - centre) / spread, dtype=torch.float32)
            return network(standard).numpy() * scale + level

    return predict
