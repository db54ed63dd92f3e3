"""Chronos-2, a pretrained model that forecasts each meter from its last six or twelve weeks."""

import hashlib
from contextlib import suppress
from functools import cache
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import torch
from numba.core.codegen import get_host_cpu_features

from geoload.core.errors import InputError
from geoload.core.readings import WEEK_HOURS
from geoload.forecast.history import RECENT_DAYS, History
from geoload.forecast.interface import QUANTILES, Prediction, Predictor, Weights
from geoload.forecast.repeatable import torch_device
from geoload.forecast.stations import by_weather

if TYPE_CHECKING:
    from chronos import Chronos2Pipeline

Covariates = dict[str, dict[str, np.ndarray]]

BATCH_SERIES = 32

HAS_BFLOAT16 = "+avx512bf16" in get_host_cpu_features()
"""Such a processor takes a third of the time in half precision, for the same error."""

CONTEXT_DAYS, CONTEXT_DAYS_WITH_WEATHER = 42, 86
"""Days that the model reads. Its cost grows with them, and only the weather takes long to learn."""

REVISION = "29ec3766d36d6f73f0696f85560a422f50e8498c"
SHA256 = {
    "config.json": "ef1143bfdc9c0376d9a056eefca46cb4b1ec3d0ffacd541ff56feb40fb708031",
    "model.safetensors": "ddcda3c7508bf2528087723e98a20707cc04b7f370ae275a9fd88078ddba4f42",
}
"""The commit of the model that is downloaded, and the files that it has."""


def fit(history: History, seed: int) -> Weights:
    """Load the model, so that a fault shows before any work. There is nothing to learn."""
    load_pipeline(history.pretrained, history.device)
    return {}


def predictor(weights: Weights, history: History) -> Predictor:
    """Forecast each meter on its own, beside any holidays and its stations' temperature."""
    pipeline = load_pipeline(history.pretrained, history.device)
    levels = pipeline.quantiles
    days = min(history.days, CONTEXT_DAYS if history.weather is None else CONTEXT_DAYS_WITH_WEATHER)

    def predict(block: pd.DataFrame) -> Prediction:
        kw = history.by_day(block, days).reshape(block.shape[1], days * 24)
        recent = kw[:, -RECENT_DAYS * 24 :]
        least, most = np.fmin.reduce(recent, axis=1), np.fmax.reduce(recent, axis=1)
        # A meter that has not changed for weeks keeps its value.
        quantiles = np.tile(most[:, None, None], (1, len(levels), WEEK_HOURS))
        if (varies := most > least).any():
            known = _covariates(history, block, days)
            tasks = [{"target": kw[at], **known[at]} for at in known if varies[at]]
            with torch.autocast("cpu", torch.bfloat16, enabled=HAS_BFLOAT16):
                found = pipeline.predict(tasks, WEEK_HOURS, batch_size=BATCH_SERIES)
            # Nothing in the network keeps its quantiles from crossing.
            quantiles[varies] = np.sort(np.concatenate(found), axis=1)
        quantiles = np.maximum(quantiles, np.where((kw < 0).any(axis=1), -np.inf, 0)[:, None, None])
        weeks = [_mean(quantiles, levels), *(quantiles[:, levels.index(q)] for q in QUANTILES)]
        return Prediction(*(week.reshape(-1, 7, 24) for week in weeks))

    return predict


def _covariates(history: History, block: pd.DataFrame, days: int) -> dict[int, Covariates]:
    """Return for each column what else is known of its last `days` and the coming week."""
    off = {"day off": history.weekends(days).ravel().astype(np.float32)}
    # Six weeks of load show its weekends, and each series beside it costs as much again.
    off = off if history.country or days < CONTEXT_DAYS else {}
    found = dict.fromkeys(range(block.shape[1]), _past_and_future(off))
    if history.weather is None:
        return found
    points = None if history.meters is None else history.meters.geometry
    for meters, weather in by_weather(history.weather, history.stations, points, block):
        degrees = history.by_day(weather, days, 7)[0].ravel()
        if not any(np.isnan(part).all() for part in np.split(degrees, [-WEEK_HOURS])):
            found |= dict.fromkeys(meters, _past_and_future(off | {"temperature": degrees}))
    return found


def _past_and_future(known: dict[str, np.ndarray]) -> Covariates:
    return {
        "past_covariates": {name: hours[:-WEEK_HOURS] for name, hours in known.items()},
        "future_covariates": {name: hours[-WEEK_HOURS:] for name, hours in known.items()},
    }


def _mean(quantiles: np.ndarray, levels: list[float]) -> np.ndarray:
    """Integrate quantiles along axis 1. Outside the two outer pairs, the tails are exponential.

    Load is skewed: the medians of a home's hours add up to far less than its week's energy.

    >>> levels = [0.01, *np.linspace(0.05, 0.95, 19), 0.99]
    >>> _mean(-np.log1p(-np.array([levels])), levels).round(2).tolist()
    [1.0]
    """
    body = np.trapezoid(quantiles[:, 1:-1], levels[1:-1], axis=1)
    for inner, outer, share, beyond in (
        (quantiles[:, 1], quantiles[:, 0], levels[1], levels[0]),
        (quantiles[:, -2], quantiles[:, -1], 1 - levels[-2], 1 - levels[-1]),
    ):
        body += share * (inner + (outer - inner) / np.log(share / beyond))
    return body


@cache
def load_pipeline(name: str, device_name: str) -> "Chronos2Pipeline":
    device = torch_device(device_name)
    folder = Path(name).expanduser()
    if name != History.pretrained and not (folder / "config.json").is_file():
        raise InputError(
            f'"{name}" is no folder with a config.json. Give --pretrained the folder of a copy '
            f"of {History.pretrained}, or drop the option."
        )
    try:
        from chronos import Chronos2Pipeline
        from transformers.utils import logging
    except ImportError as error:
        raise InputError(
            "chronos is not installed. Install geoload with its extra: in a clone, pip install "
            '".[pretrained]"; in QGIS, tick it in "Install engine". Or pass another --model.'
        ) from error

    had_bars = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        path = str(folder) if folder.is_dir() else _download(name)
        pipeline = Chronos2Pipeline.from_pretrained(path, use_safetensors=True)
    except InputError:
        raise
    except Exception as error:  # Each library on the way has errors of its own.
        raise InputError(
            f'"{name}" is damaged, or is not a Chronos-2 model. Download or copy it again.'
        ) from error
    finally:
        if had_bars:
            logging.enable_progress_bar()
    pipeline.model.to(device)
    return pipeline


def _download(name: str) -> str:
    """Return the folder of the model. An earlier download serves without asking the hub."""
    from huggingface_hub import snapshot_download

    # A mirror, or an earlier download, may have only the main branch. The same files will do.
    for at_hand, revision in product((True, False), (REVISION, "main")):
        with suppress(Exception):  # The hub lets the errors of its HTTP client through.
            folder = snapshot_download(
                name, revision=revision, allow_patterns=list(SHA256), local_files_only=at_hand
            )
            # An earlier download may have been cut short.
            if (revision == REVISION and not at_hand) or _is_pinned(Path(folder)):
                return folder
    raise InputError(
        f"{name} could not be downloaded at commit {REVISION[:7]}. Check the connection, give "
        "--pretrained the folder of a copy, or pass another --model."
    )


def _is_pinned(folder: Path) -> bool:
    for file, expected in SHA256.items():
        with (folder / file).open("rb") as content:
            if hashlib.file_digest(content, "sha256").hexdigest() != expected:
                return False
    return True
