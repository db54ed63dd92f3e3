"""The consumer model that validation chooses, against persistence on the London homes."""

import time
from collections.abc import Iterator

import pandas as pd

import geoload as gl
from benchmarks.measure import DATA, Figure
from geoload.jobs.consumer.workflow import run_consumer

HORIZONS = (0.5, 6.0)


def figures() -> Iterator[Figure]:
    readings = gl.read_readings(DATA / "london-homes/halfhourly.parquet", unit="kWh", stamp="end")
    tables, seconds = [], []
    for meter in readings.meter_ids:
        start = time.process_time()
        scores = run_consumer(readings, meter=meter, country="GB-ENG").scores
        seconds.append(time.process_time() - start)
        tables.append(scores[scores["horizon"].isin(HORIZONS)].eval("ratio = 1 - mae_gain / 100"))
        so_far = pd.concat(tables).query("chosen").groupby("horizon")["ratio"].mean()
        print(f"{meter}, {seconds[-1]:.0f} s; means so far: {so_far.round(3).tolist()}", flush=True)
    by_horizon = [scores for _, scores in pd.concat(tables).groupby("horizon")]
    chosen = [scores.query("chosen") for scores in by_horizon]
    yield Figure("The chosen model", *(f"{rows['ratio'].mean():.3f}" for rows in chosen))
    yield Figure(
        "Homes in which it beats persistence",
        *(f"{(rows['ratio'] < 1).sum()} of {len(rows)}" for rows in chosen),
    )
    yield Figure(
        "The sum of its `kw` against the energy used",
        *(
            "{:+.1%}; homes from {:+.1%} to {:+.1%}".format(
                *rows["bias"].agg(["mean", "min", "max"])
            )
            for rows in chosen
        ),
    )
    models = [scores.query("model != 'persistence'") for scores in by_horizon]
    means = [scores.pivot_table("ratio", "model", "selection") for scores in models]
    for name in means[0].index:
        yield Figure(
            f"`{name}`, with all features / with selection",
            *("{:.2f} / {:.2f}".format(*table.loc[name]) for table in means),
        )
    yield Figure("Time for a home's year, at the slowest", f"{max(seconds):.0f} s")
