"""`auto` with the pretrained model among its choices, beside that model alone."""

import time
from collections.abc import Iterator
from dataclasses import replace
from unittest import mock

import pandas as pd

import geoload as gl
from benchmarks.forecast import PEER_METERS, Contest, error
from benchmarks.measure import Figure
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
    start = time.process_time()
    gl.run_forecast(contest.readings)
    minutes = (time.process_time() - start) / 60
    yield Figure(f"Time on those of {case.folder}, tests included", f"{minutes:.1f} min")
