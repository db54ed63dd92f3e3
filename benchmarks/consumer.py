"""The consumer model that validation chooses, against persistence on the London homes."""

import time
from collections.abc import Iterator

import pandas as pd

import geoload as gl
from benchmarks.measure import DATA, Figure
from geoload.jobs.consumer.workflow import run_consumer

TARGETS = {0.5: ("next", 0.95), 6.0: ("twelfth", 0.65)}


def figures() -> Iterator[Figure]:
    readings = gl.read_readings(DATA / "london-homes/halfhourly.parquet", unit="kWh", stamp="end")
    tables, seconds = [], []
    for meter in readings.meter_ids:
        start = time.process_time()
        scores = run_consumer(readings, meter=meter, country="GB-ENG").scores
        seconds.append(time.process_time() - start)
        tables.append(scores[scores["horizon"].isin(TARGETS)].eval("ratio = 1 - mae_gain / 100"))
        so_far = pd.concat(tables).query("chosen").groupby("horizon")["ratio"].mean()
        print(f"{meter}, {seconds[-1]:.0f} s; means so far: {so_far.round(3).tolist()}", flush=True)
    for horizon, scores in pd.concat(tables).groupby("horizon"):
        which, target = TARGETS[horizon]
        ratios = scores.query("chosen")["ratio"]
        yield Figure(
            f"London homes, {which} half-hour: chosen model's MAE over persistence's",
            f"{ratios.mean():.3f}; wins {(ratios < 1).sum()} of {len(ratios)} homes",
            f"at most {target}",
            bool(ratios.mean() <= target),
        )
        bias = scores.query("chosen")["bias"]
        yield Figure(
            "The sum of its `kw` against the energy used",
            f"{bias.mean():+.1%}; homes from {bias.min():+.1%} to {bias.max():+.1%}",
        )
        means = scores.query("model != 'persistence'").pivot_table("ratio", "model", "selection")
        yield Figure(
            "The same for each model, with all features / with selection",
            "; ".join(f"{name} {a:.2f} / {b:.2f}" for name, a, b in means.itertuples()),
        )
    slowest = max(seconds)
    yield Figure("A home's year, at the slowest", f"{slowest:.0f} s", "under 300 s", slowest < 300)
