import numpy as np
import pandas as pd
import pytest

from geoload import Readings
from geoload.forecast import History, Horizon
from geoload.forecast.interface import Prediction
from geoload.forecast.outlook import Outlook
from geoload.forecast.peaks import peaks_of
from tests.forecast.towns import forecast, habit, homes, in_zones


@pytest.mark.parametrize(("hours", "days"), [(168, 28), (24, 28), (168, 10)])
def test_real_peaks_fall_among_the_quantiles_as_often_as_they_should(hours, days):
    kw = homes(meters=400, days=days + 7)
    past, coming = kw[:-168], kw[-168:][:hours]
    zones = pd.Series(np.arange(400) // 4, kw.columns)
    horizon = Horizon.parse(hours, "1h")
    result = forecast(past, in_zones(kw.columns, zones), model="median-days", horizon=horizon)
    sums = coming.T.groupby(zones.astype("str")).sum().T
    for kind, real in {"meter": coming.max(), "zone": sums.max()}.items():
        below = result.peaks_of(kind).ge(real, axis=0).mean()
        assert below.tolist() == pytest.approx([0.1, 0.5, 0.9], abs=0.14)
        assert below["peak_p90"] > 0.82


def test_a_foreseen_heat_wave_raises_the_peak_and_one_that_is_over_does_not():
    kw = homes(meters=50, shape=400)
    hot = kw.add(2.0 * (kw.index.day == 25), axis=0)

    def median_peak(past, added_kw):
        outlook = Outlook(History(Readings.from_frame(past)), Horizon())
        load = np.tile(habit(outlook.times) + added_kw * (outlook.times.day == 31), (50, 1))
        said = Prediction(load, load * 0.94, load, load * 1.06)
        return peaks_of(said, outlook.recent(past.columns)).peak_p50.mean()

    calm = kw[-168:].max().mean()
    assert median_peak(hot, 0) == pytest.approx(calm, rel=0.03)
    assert median_peak(kw, 2) == pytest.approx(2 + kw.loc["2024-01-24"].max().mean(), rel=0.03)


def test_the_peaks_are_scored_beside_last_weeks():
    kw = homes(meters=20, days=28)
    scores = forecast(kw, test_weeks=1, model="median-days").scores.set_index("model")
    said = forecast(kw[:-168], model="median-days").peaks_of("meter")
    real, last = kw[-168:].max(), kw[-336:-168].max()
    by_hand = {
        "relative_peak_mae": (said["peak_p50"] - real).abs().sum() / (last - real).abs().sum(),
        "peak_coverage": (real <= said["peak_p90"]).mean(),
    }
    assert scores.loc["median-days", list(by_hand)].to_dict() == pytest.approx(by_hand, rel=1e-4)
