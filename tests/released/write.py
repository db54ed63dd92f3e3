"""Write this folder's files. All of their data is synthetic.

Run it with geoload as of commit 1f28cd0 on the path, never with a later one: the files stand for
what users have on their disks.
"""

from dataclasses import replace
from pathlib import Path

from geoload.io.models import write_model
from geoload.sample.bills import sample_bills

import geoload as gl
from geoload.forecast import Blend
from tests.builders import town


def main(folder):
    readings, meters, river = town(days=35)
    meters = meters[:40]
    readings = readings[readings["meter_id"].isin(meters["meter_id"])].round({"kW": 2})
    readings.to_parquet(folder / "readings.parquet", index=False, compression="zstd")
    readings = folder / "readings.parquet"
    options = {"k": 2, "method": "euclidean", "model": "last-week", "test_weeks": 1}
    gl.run(readings, meters, [river], **options).save(folder / "result")
    (folder / "result/report.html").unlink()  # Half of all bytes, and nothing reads it.

    lstm, trees = (
        gl.Forecaster(name, test_weeks=0).fit(readings, folder / "result")
        for name in ("lstm", "lightgbm")
    )
    weights = {**lstm.trained_.blend.weights, **trees.trained_.blend.weights}
    lstm.trained_ = replace(lstm.trained_, blend=Blend(dict.fromkeys(weights, 0.5), weights))
    lstm.save(folder / "forecaster.npz")
    week = gl.Forecaster.load(folder / "forecaster.npz").predict(readings, folder / "result")
    week = week.meters[week.meters["meter_id"].isin(["000", "039"])]
    week.to_csv(folder / "forecast.csv", index=False, float_format="%.4f")

    write_paper_lstm(folder)

    bills = gl.run_bills(sample_bills(120).drop(columns="planted"), k=3)
    write_model(bills.contents().files["classifier.npz"], folder / "classifier.npz")
    newcomers = sample_bills(40, seed=1).drop(columns="planted")
    classes = gl.run_bills(newcomers, classifier=folder / "classifier.npz").classes
    newcomers.to_csv(folder / "bills.csv", index=False)
    classes.to_csv(folder / "classes.csv", index_label="meter_id")


def write_paper_lstm(folder):
    """Two neighbours keep the file small."""
    readings = gl.read_readings(folder / "readings.parquet").select(["000", "001"])
    fitted = gl.Forecaster("paper-lstm", test_weeks=0).fit(readings, folder / "result")
    fitted.save(folder / "paper_lstm.npz")
    week = gl.Forecaster.load(folder / "paper_lstm.npz").predict(readings, folder / "result")
    week.meters.to_csv(folder / "paper_lstm.csv", index=False, float_format="%.4f")


if __name__ == "__main__":
    main(Path(__file__).parent)
