import numpy as np
import pandas as pd

from geoload.jobs.consumer.cases import AHEAD, Cases
from geoload.jobs.consumer.expected_load import Uplift


def test_a_model_that_overshoots_by_day_is_not_lowered_below_the_base_load_at_night():
    times = pd.date_range("2024-01-01", periods=20 * 48, freq="30min")
    kw = pd.Series(np.where(times.hour >= 7, 1.0, 0.2), times)
    actual = np.lib.stride_tricks.sliding_window_view(kw.to_numpy(), AHEAD)[48:]
    cases = Cases(pd.DataFrame(index=times[48:][: len(actual)]), actual)
    expected = Uplift.of(kw, cases).added_to(np.where(actual == 1, 2.0, 0.2))[-48:]
    assert (expected[actual[-48:] == 0.2] == 0.2).all()
    assert (expected[actual[-48:] == 1] < 1.4).all()
