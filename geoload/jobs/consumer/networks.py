"""The MLP and the LSTM. Each has an output per half-hour, and learns by absolute error."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import nn

BATCH, EPOCHS, LSTM_UNITS = 128, 30, 16


class Network(nn.Module):
    """Dense layers beside a linear path. With `lags`, an LSTM reads those columns first."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        dense: Sequence[int],
        sigmoid: bool = False,
        lags: Sequence[int] = (),
        lstm_layers: int = 1,
    ) -> None:
        super().__init__()
        self.lags = list(lags)
        self.lstm = nn.LSTM(1, LSTM_UNITS, lstm_layers, batch_first=True) if lags else None
        self.dense, width = nn.Sequential(), inputs + (LSTM_UNITS if lags else 0)
        for neurons in dense:
            self.dense.extend([nn.Linear(width, neurons), nn.Sigmoid() if sigmoid else nn.ReLU()])
            width = neurons
        self.dense.append(nn.Linear(width, outputs))
        self.linear = nn.Linear(inputs, outputs, bias=False)
        nn.init.zeros_(self.linear.weight)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        if self.lstm is None:
            return self.linear(x) + self.dense(x)
        memory = self.lstm(x[:, self.lags, None])[0][:, -1]
        return self.linear(x) + self.dense(torch.cat([x, memory], dim=1))


def train(
    network: Network, x: np.ndarray, y: np.ndarray, most_steps: int
) -> Callable[[np.ndarray], np.ndarray]:
    """Train on the targets that are not NaN, and return the function that predicts."""
    centre, spread = x.mean(axis=0), np.maximum(x.std(axis=0), 0.05)
    level, scale = np.nanmedian(y), max(float(np.nanstd(y)), 0.05)
    inputs = torch.tensor((x - centre) / spread, dtype=torch.float32)
    targets = torch.tensor((y - level) / scale, dtype=torch.float32)
    # The next half-hour has the smallest errors, and would otherwise be neglected.
    weights = ~targets.isnan() * (1 + 3 * (torch.arange(y.shape[1]) == 0)) / targets[:BATCH].numel()
    targets = targets.nan_to_num()
    steps = min(most_steps, EPOCHS * len(x) // BATCH)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.1, fused=True)
    for step, rows in enumerate(torch.randint(len(x), (steps, BATCH))):
        optimizer.param_groups[0]["lr"] = 0.015 * (1 - step / steps)
        optimizer.zero_grad()
        ((network(inputs[rows]) - targets[rows]).abs() * weights[rows]).sum().backward()
        optimizer.step()

    def predict(new: np.ndarray) -> np.ndarray:
        with torch.no_grad():
            standard = torch.tensor((new - centre) / spread, dtype=torch.float32)
            return network(standard).numpy() * scale + level

    return predict
