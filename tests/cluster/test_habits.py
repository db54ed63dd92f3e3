"""Types of meters: they follow shape and customers, and their number follows from the data."""

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

import geoload as gl
from geoload.cluster import methods
from geoload.core.errors import InputError
from geoload.sample.habits import planted_habits


def weeks_of(kw):
    return gl.typical_weeks(gl.Readings.from_frame(kw))


def types_of(kw, **options):
    return gl.cluster_profiles(weeks_of(kw), **options)


def during(kw, months, hours):
    return kw.index.month.isin(months) & kw.index.hour.isin(hours)


@pytest.mark.parametrize("days", [21, 56], ids=["one month", "two months"])
@pytest.mark.parametrize("habits", [1, 2, 4, 6])
def test_the_number_of_types_is_that_of_the_planted_habits(habits, days):
    kw, habit = planted_habits(habits, days=days)
    types = types_of(kw)
    assert types.k == habits
    assert adjusted_rand_score(habit, types.by_meter) > 0.95


def test_the_number_of_real_types_does_not_hang_on_a_readings_last_digits(real_data):
    read = gl.read_readings(real_data / "swiss-homes" / "readings.parquet", unit="kWh")
    weeks, rng = gl.typical_weeks(gl.clean(read).readings), np.random.default_rng(0)
    nudged = (weeks * rng.normal(1, 1e-5, weeks.shape) for _ in range(10))
    assert len({gl.cluster_profiles(one, method="euclidean").k for one in nudged}) == 1


def test_a_difference_that_does_not_return_on_other_weeks_makes_no_type():
    kw, _ = planted_habits(1, meters=60)
    kw.loc[during(kw, [1], range(4)), kw.columns[:20]] *= 6
    assert types_of(kw).k == 1
    kw.loc[during(kw, [2], range(4)), kw.columns[:20]] *= 6
    assert types_of(kw).k == 2


@pytest.mark.parametrize("options", [{}, {"type_names": "evening, night"}])
def test_a_habit_of_one_home_in_a_hundred_gets_a_type_also_when_it_is_named(options):
    kw, habit = planted_habits(2, meters=2000, days=7)
    habit = habit[(habit == 0) | (np.arange(2000) < 20)]
    types = types_of(kw[habit.index], method="euclidean", **options)
    assert types.by_meter.tolist() == habit.tolist()


def test_a_stuck_meter_with_one_spike_takes_no_type_from_the_habits():
    kw, habit = planted_habits(3, meters=45, days=14)
    kw["stuck"] = np.where(np.arange(len(kw)) == 34, 5000, 1.0)
    by_meter = types_of(kw, k=3).by_meter
    assert adjusted_rand_score(habit, by_meter[habit.index]) == 1
    assert "stuck" in by_meter


@pytest.fixture(scope="module")
def year():
    """Evening homes and night homes. In summer all of them cool the afternoon, heavily."""
    kw, habit = planted_habits(2, meters=40, days=366)
    kw.loc[during(kw, [6, 7, 8], range(11, 17))] += 4 * kw.mean()
    return kw, habit


def test_a_season_that_moves_all_meters_changes_no_type(year):
    kw, habit = year
    types = types_of(kw)
    assert adjusted_rand_score(habit, types.by_meter) == 1
    assert (types.stability == 1).all()


def test_meters_beyond_the_sample_get_their_type_from_the_months_that_they_have(year, monkeypatch):
    monkeypatch.setattr(methods, "MOST_ROWS", 48)
    kw, habit = year[0].copy(), year[1]
    kw.loc[~kw.index.month.isin([7, 8]), kw.columns[:10]] = np.nan
    weeks = weeks_of(kw)
    types, shuffled = (gl.cluster_profiles(w, k=2) for w in (weeks, weeks.sample(frac=1)))
    assert adjusted_rand_score(habit, types.by_meter) == 1
    assert adjusted_rand_score(types.labels, shuffled.labels[weeks.index]) == 1


def test_a_meter_that_changes_its_habit_shows_it_from_that_month(year):
    kw = year[0].copy()
    evening, night = kw.columns[:2]
    kw["moved"] = kw[evening].where(kw.index.month < 9, kw[night])
    types = types_of(kw)
    before, after = types.by_meter[[evening, night]]
    assert types.labels["moved"].tolist() == [before] * 8 + [after] * 4
    assert types.stability["moved"] == pytest.approx(8 / 12)
    assert types.changes["changed"].tolist() == [0] * 8 + [1] * 4


@pytest.mark.parametrize(
    ("months", "hours", "added", "name"),
    [
        ([12, 1, 2], range(5), 1.2, "more use at night from December to February"),
        ([6, 7, 8], range(9, 17), -0.8, "less use by day from June to August"),
    ],
    ids=["heating", "solar"],
)
def test_a_difference_in_one_season_parts_types_and_names_them(months, hours, added, name):
    kw, _ = planted_habits(1, meters=45, days=366)
    some = kw.columns[:15]
    kw.loc[during(kw, months, hours), some] += added * kw[some].mean()
    types = types_of(kw)
    assert types.by_meter.tolist() == [1] * 15 + [0] * 30
    assert types.table["description"].tolist() == ["evening peak", name]
    assert (types.stability == 1).mean() > 0.9


@pytest.mark.parametrize("given", ["families, heaters", ["families", "heaters"]])
def test_own_names_go_to_the_types_by_size_and_set_their_number(given):
    kw, _ = planted_habits(3, meters=30, days=7)
    types = types_of(kw, type_names=given)
    assert types.table["description"].tolist() == ["families", "heaters"]
    assert types.table["meters"].tolist() == [20, 10]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"type_names": "a,b", "k": 3}, "2 names .* --k is 3.*--k 2"),
        ({"type_names": "a,a"}, "repeated"),
        ({"type_names": "a,,b"}, "empty"),
    ],
)
def test_names_that_do_not_fit_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        gl.cluster_profiles(pd.DataFrame(np.eye(3)), **options)


def explained(shapes, labels):
    within = shapes - shapes.groupby(np.asarray(labels)).transform("mean")
    return 1 - within.var().sum() / shapes.var().sum()


@pytest.mark.parametrize(("city", "unit"), [("sydney", "MW"), ("west-london", "Wh")])
def test_real_types_explain_what_k_means_does_and_outlast_seasons_and_noise(real_data, city, unit):
    read = gl.read_readings(real_data / city / "readings.parquet", unit=unit, stamp="end")
    readings = gl.clean(read).readings
    types = gl.cluster_profiles(gl.typical_weeks(readings), k=3)
    kw = readings.to_frame()[types.by_meter.index]
    shapes = (kw / kw.mean()).groupby([kw.index.day_of_week, kw.index.hour]).mean().T.fillna(1)
    plain = KMeans(3, n_init=10, random_state=0).fit_predict(shapes.to_numpy())
    assert explained(shapes, types.by_meter) >= 0.95 * explained(shapes, plain)
    assert (types.stability == 1).mean() >= 0.75
    if city == "west-london":
        large, small = (
            kw[ids.index] for ids in (kw.mean().nlargest(300), kw.mean().nsmallest(300))
        )
        usual = small.groupby([kw.index.day_of_week >= 5, kw.index.hour]).transform("mean")
        noise = ((small - usual) / small.mean()).fillna(0).to_numpy() * large.mean().to_numpy()
        both = types_of(kw.join((large + noise).add_prefix("noisy ")), k=3).by_meter
        assert np.mean(both[large.columns].array == both["noisy " + large.columns].array) > 0.95
