"""`auto` with the pretrained model among its choices, beside that model alone."""

import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from unittest import mock

import pandas as pd

from benchmarks.forecast import PEER_METERS, Contest, error
from benchmarks.measure import DATA, Figure, command_cost, default_install
from benchmarks.real_sets import CASES
from geoload.forecast import Plan
from geoload.forecast.models import chronos

PREDICTOR = chronos.predictor


def remembering():
    """Chronos-2 is slow, and says the same of a meter and week however often it is asked."""
    said = {}

    def predictor(weights, history):
        def predict(block: pd.DataFrame):
            key = (history.readings.end, *block.columns)
            if key not in said:
                said[key] = PREDICTOR(weights, history)(block)
            return said[key]

        return predict

    return mock.patch.object(chronos, "predictor", predictor)


def figures() -> Iterator[Figure]:
    for case in CASES:
        contest = Contest(replace(case, water=None), PEER_METERS)
        last_week, meters = error(contest.once("last-week")), contest.truth.shape[1]
        with remembering():
            start = time.process_time()
            alone = error(contest.once("chronos"))
            each = (time.process_time() - start) / meters / len(contest.origins)
            auto = error(contest.hours(Plan()))
        yield Figure(
            f"{case.folder}, {meters} meters",
            f"{auto / last_week:.3f}",
            f"{alone / last_week:.3f}",
            f"{auto / alone - 1:+.1%}",
            f"{each:.2f} s",
        )
    yield _waiting()


def _waiting() -> Figure:
    """Time the whole command on every sixth feeder of west-london."""
    rows = pd.read_parquet(DATA / CASES[0].folder / CASES[0].file)
    ids = sorted(rows["meter_id"].unique())[::6]
    options = "readings.parquet --unit Wh --stamp end --out out --overwrite"
    job = ["-m", "geoload", "forecast", *options.split()]
    with tempfile.TemporaryDirectory() as folder:
        rows[rows["meter_id"].isin(ids)].to_parquet(Path(folder, "readings.parquet"))
        commands = (
            [default_install(Path(folder)), *job],
            [sys.executable, *job, "--model", "lightgbm"],
            [sys.executable, *job],
            [sys.executable, *job, "--model", "chronos"],
        )
        plain, trees, auto, alone = (command_cost(one, folder, 1).processor_s for one in commands)
    return Figure(
        f"The command on {len(ids)} feeders, tests included",
        f"{auto:.0f} s",
        f"{alone:.0f} s",
        f"`auto` without the extra: {plain:.0f} s; `lightgbm`: {trees:.0f} s",
    )
