import numpy as np
import pandas as pd
import pytest

from geoload.jobs.publish.public_figures import is_safe, public_figures
from geoload.jobs.publish.workflow import run_publish
from tests.test_released import RESULT

TIMES = pd.date_range("2024-01-01", periods=168, freq="h")


def homes(number, seed=0):
    """A week of kW with a row per home, and the peak in the evening."""
    shape = np.where(TIMES.hour == 19, 2.0, 0.3)
    return shape * np.random.default_rng(seed).uniform(0.7, 1.3, (number, len(TIMES)))


def facts(*zones, **more):
    """Sum each zone up by hand."""
    rows = [
        {
            "meters": len(kw),
            "energy_kwh": kw.sum(),
            "peak_kw": total.max(),
            "peak_time": f"{TIMES[total.argmax()]:%Y-%m-%d %H:%M}",
            "load_fact": total.mean() / total.max(),
            "diversity": kw.max(axis=1).sum() / total.max(),
            "kw_meter": kw.mean(),
            "top_share": abs(kw).sum(axis=1).max() / abs(kw).sum(),
            "top_kwh": abs(kw).sum(axis=1).max(),
            "top_kw": abs(kw).max(),
            "measured": 1.0,
        }
        for kw in zones
        for total in [kw.sum(axis=0)]
    ]
    return pd.DataFrame(rows).assign(**more)


def test_a_peak_that_is_one_homes_charger_is_withheld_with_all_that_would_tell_it():
    kw = homes(20) / 4
    kw[0, 3] = 22
    assert is_safe(facts(kw), 15, 0.15).all()
    public = public_figures(facts(kw), 0.15).iloc[0]
    assert public[["peak_kw", "peak_time", "load_fact", "diversity"]].isna().all()
    assert public["energy_kwh"] == pytest.approx(kw.sum(), rel=0.14)


@pytest.mark.parametrize(("number", "within"), [(20, 0.14), (400, 0.03), (1400, 0.013)])
def test_published_figures_are_near_the_truth_and_nearer_in_large_zones(number, within):
    true = facts(homes(number))
    public = public_figures(true, 0.15)
    for name, error in {"energy_kwh": 1, "peak_kw": 1, "kw_meter": 1.2, "load_fact": 2.5}.items():
        assert public[name][0] == pytest.approx(true[name][0], rel=error * within)
    assert public["peak_time"][0] == "18:00-24:00"


@pytest.mark.parametrize("number", [20, 60, 400])
def test_all_fields_together_leave_open_a_range_as_wide_as_the_largest_meter(number):
    kw = homes(number)
    true = facts(kw).iloc[[0] * 4000].reset_index(drop=True)
    sums = ["energy_kwh", "peak_kw", "kw_meter", "top_kwh", "top_kw"]
    true[sums] = true[sums].mul(np.geomspace(1, 3, len(true)), axis=0)
    # One rounded sum may change while the others stay, so each is held fixed in turn.
    for name, part, others in [
        ("energy_kwh", "top_kwh", ["peak_kw", "top_kw"]),
        ("peak_kw", "top_kw", ["energy_kwh", "top_kwh", "kw_meter"]),
    ]:
        zones = true.assign(**true.iloc[0][others])
        zones["load_fact"] = zones["energy_kwh"] / zones["peak_kw"] / len(TIMES)
        zones["diversity"] = kw.max(axis=1).sum() / zones["peak_kw"]
        public = public_figures(zones, 0.15)
        alike = zones.groupby([public[field] for field in public])
        widths = (alike[name].max() - alike[name].min()) / alike[part].max()
        assert len(widths) > 5
        assert widths.sort_index(level=name).iloc[1:-1].min() >= 1


def test_two_publications_one_meter_apart_do_not_give_that_home_away():
    kw = homes(41)
    sizes = [0.2, 0.6, 1, 1.4, 1.8]
    public = public_figures(facts(*(np.vstack([kw[:40], kw[40] * size]) for size in sizes)), 0.15)
    # The home uses from 12 to 112 kWh. No field takes more than two values over all that.
    assert public[["energy_kwh", "peak_kw", "kw_meter", "peak_time"]].nunique().max() <= 2


def test_the_rounding_does_not_tell_how_large_the_largest_meter_is():
    zone = facts(homes(100))
    zones = pd.concat(
        zone.assign(top_share=share, top_kwh=0, top_kw=share * zone["peak_kw"])
        for share in (0.011, 0.04, 0.09, 0.149)
    )
    assert len(public_figures(zones.reset_index(drop=True), 0.15).drop_duplicates()) == 1


def test_a_meter_weighs_more_where_much_is_estimated_or_export_cancels_the_rest():
    kw = homes(20)
    assert is_safe(facts(kw, kw, measured=[0.9, 0.2]), 15, 0.15).tolist() == [True, False]
    kw[:9] *= -1
    assert not is_safe(facts(kw), 15, 0.15).any()


def test_a_released_folder_is_published_without_the_peaks_that_cannot_be_checked():
    public = run_publish(RESULT)
    assert public.zones["peak_kw"].isna().all()
    # Twenty homes draw 2 kW for three hours a day and 0.3 kW otherwise, for 35 days.
    assert public.zones["energy_kwh"].tolist() == pytest.approx([20 * 12.3 * 35] * 2, rel=0.14)
    assert any("Peaks are withheld" in finding for finding in public.contents().findings)
