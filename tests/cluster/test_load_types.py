import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score

import geoload as gl
from geoload.cluster import (
    METHODS,
    cluster_profiles,
    dtw,
    methods,
    profiles,
    soft_dtw,
    soft_dtw_divergence,
    soft_dtw_gradient,
    sweep_profiles,
    validity,
)
from geoload.core.errors import InputError

HOUR, DAY = np.arange(168) % 24, np.arange(168) // 24


def peak(hour, width=2.0):
    return np.exp(-((((HOUR - hour + 12) % 24 - 12) / width) ** 2))


EVENING, NIGHT = peak(19), peak(2, width=4)
OFFICE = ((HOUR >= 8) & (HOUR < 18) & (DAY < 5)).astype(float)


def planted(sizes=(30, 20, 10), shapes=(EVENING, OFFICE, NIGHT)):
    """Noisy weeks, each shifted by up to an hour, and the shape that each came from."""
    rng = np.random.default_rng(0)
    truth = rng.permutation(np.repeat(range(len(sizes)), sizes))
    rows = np.array([np.roll(shapes[n], rng.integers(-1, 2)) for n in truth])
    rows = 0.8 * rows + 0.2 * rng.random(rows.shape)
    return pd.DataFrame(rows, [f"m{n}" for n in range(len(rows))]), truth


def monthly(**meters):
    months = pd.period_range("2024-01", periods=12, freq="M")
    rows = {(m, months[n]): week for m, weeks in meters.items() for n, week in enumerate(weeks)}
    index = pd.MultiIndex.from_tuples(rows, names=["meter_id", "month"])
    return pd.DataFrame(list(rows.values()), index)


@pytest.mark.parametrize("method", METHODS)
def test_planted_types_are_found_beyond_the_sample_and_numbered_by_size(method, monkeypatch):
    monkeypatch.setattr(methods, "FEWEST_ROWS", 40)
    monkeypatch.setattr(methods, "MOST_ROWS", 40)
    weeks, truth = planted(shapes=(EVENING + peak(7), OFFICE, NIGHT))
    types = cluster_profiles(weeks, method)
    assert types.labels.index.equals(weeks.index)
    assert types.labels.tolist() == types.by_meter.tolist() == truth.tolist()
    assert types.table["meters"].tolist() == [30, 20, 10]
    assert np.corrcoef(types.centres[1], OFFICE)[0, 1] > 0.7
    assert 0.5 < types.silhouette <= 1


def test_soft_dtw_centres_are_barycentres_and_rows_have_the_nearest():
    weeks, _ = planted()
    types = cluster_profiles(weeks)
    assert (soft_dtw(weeks, types.centres, band=2).argmin(axis=1) == types.labels).all()
    for label, centre in enumerate(types.centres):
        members = weeks[types.labels == label]
        at_centre, at_mean = (
            np.abs(soft_dtw_gradient(x, members, band=2).mean(axis=0)).max()
            for x in (centre, members.mean())
        )
        assert at_centre < 0.01 * at_mean


def test_dtw_centres_serve_their_members_better_than_the_mean_does():
    weeks, _ = planted()
    types = cluster_profiles(weeks, "dtw")
    members = weeks[types.labels == 0]
    to_centre, to_mean = dtw([types.centres[0], members.mean()], members, band=2) ** 2
    assert to_centre.sum() < 0.9 * to_mean.sum()


def test_euclidean_types_match_scikit_learn_where_rows_repeat():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(60, 5)) + 8 * rng.integers(3, size=(60, 1))
    table = pd.DataFrame(np.repeat(rows, rng.integers(1, 9, 60), axis=0))
    types, peer = cluster_profiles(table, "euclidean"), KMeans(3, random_state=0).fit(table)
    np.testing.assert_allclose(types.centres[types.labels], peer.cluster_centers_[peer.labels_])


def test_the_band_keeps_the_time_of_day():
    weeks, truth = planted((20, 10), (peak(19), peak(8)))
    assert adjusted_rand_score(truth, cluster_profiles(weeks, k=2).labels) == 1
    banded, free = (soft_dtw_divergence(peak(19), peak(8), band=band) for band in (2, None))
    assert banded > 2 * free


def test_row_order_chunk_size_and_a_second_run_change_nothing(monkeypatch):
    monkeypatch.setattr(methods, "MOST_ROWS", 100)
    table = pd.DataFrame(np.random.default_rng(0).random((300, 24)))
    first = cluster_profiles(table)
    monkeypatch.setattr(profiles, "CHUNK_VALUES", 24 * 7)
    second = cluster_profiles(table.sample(frac=1, random_state=0))
    np.testing.assert_array_equal(first.centres, second.centres)
    pd.testing.assert_series_equal(first.labels, second.labels.sort_index())
    assert first.silhouette == second.silhouette


def test_stability_and_changes_count_the_months_outside_the_commonest_type():
    weeks = monthly(a=[EVENING] * 4, b=[EVENING, NIGHT, EVENING, EVENING], c=[NIGHT] * 2)
    types = cluster_profiles(weeks, k=2)
    assert types.by_meter.to_dict() == {"a": 0, "b": 0, "c": 1}
    assert (types.by_meter.name, types.by_meter.index.name) == ("type", "meter_id")
    assert types.stability.to_dict() == {"a": 1, "b": 0.75, "c": 1}
    assert types.changes.index.astype(str).tolist() == [f"2024-0{n}" for n in range(1, 5)]
    assert types.changes.to_dict("list") == {"meters": [3, 3, 2, 2], "changed": [0, 1, 0, 0]}
    assert types.table[["meters", "weeks"]].to_numpy().tolist() == [[2, 7], [1, 3]]


def test_a_tie_goes_to_the_type_that_fits_the_meter_better():
    vague_evening = 0.7 * EVENING + 0.3 * NIGHT
    weeks = monthly(a=[EVENING] * 9, b=[EVENING] * 9, c=[NIGHT] * 9, tied=[vague_evening, NIGHT])
    by_meter = cluster_profiles(weeks, k=2).by_meter
    assert by_meter["tied"] == by_meter["c"]


def test_errors_to_the_centre_match_a_sum_by_hand():
    table = pd.DataFrame([[0, 1], [0, 3], [50, 50], [50, 50], [50, 50]])
    types = cluster_profiles(table, "euclidean", k=2)
    assert types.table["rmse"].tolist() == pytest.approx([0, 0.5**0.5])
    assert types.table["smape"].tolist() == pytest.approx([0, 100 * (1 / 1.5 + 1 / 2.5) / 4])
    assert types.loosest == 1
    assert types.changes.empty


def test_the_silhouette_is_taken_on_the_divergence():
    weeks, truth = planted()
    divergences = soft_dtw_divergence(weeks, weeks, band=2) * (1 - np.eye(len(weeks)))
    expected = silhouette_score(divergences, truth, metric="precomputed")
    assert cluster_profiles(weeks).silhouette == pytest.approx(expected)


@pytest.mark.parametrize("method", ["soft-dtw", "dtw", "euclidean"])
@pytest.mark.parametrize(
    "rows",
    [
        np.eye(5)[1:4],
        [[0] * 4, [1] * 4, [2] * 4],
        [[1, 2]] * 20_000 + [[1, 2.001], [1, 2.002]],
        np.random.default_rng(0).random((9, 6)) * 1e-9,
        np.random.default_rng(0).random((9, 1)) * 1e12,
    ],
    ids=["shifted", "constant", "two rare", "tiny", "huge"],
)
def test_no_type_is_empty_and_the_silhouette_is_in_range(rows, method):
    types = cluster_profiles(pd.DataFrame(rows), method)
    assert set(types.labels) == {0, 1, 2}
    assert -1 <= types.silhouette <= 1
    assert np.isfinite(types.table[["rmse", "smape"]]).all(axis=None)
    assert types.table["description"].is_unique


def test_a_large_table_is_never_copied_whole(monkeypatch):
    monkeypatch.setattr(validity, "MOST_ROWS", 200)
    monkeypatch.setattr(profiles, "CHUNK_VALUES", 2**19)
    monkeypatch.setattr(methods, "MOST_ROWS", 200)
    table = pd.DataFrame(np.random.default_rng(0).random((60_000, 168), dtype=np.float32))
    cluster_profiles(table[:10])
    tracemalloc.start()
    cluster_profiles(table)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < table.size * 6


@pytest.mark.parametrize(
    ("week", "description"),
    [
        (EVENING, "evening peak"),
        (NIGHT + 0.6 * EVENING, "night peak"),
        (peak(8), "morning peak"),
        (OFFICE, "weekday daytime"),
        (OFFICE + 0.4 * peak(17), "weekday daytime"),
        (peak(13, width=9), "daytime"),
        (0.4 + 0.5 * EVENING - 0.4 * peak(12, width=3), "midday dip"),
        (peak(7) + EVENING + 0.2 * peak(13, width=5), "morning and evening peaks"),
        (0.4 + EVENING - 2 * peak(12, width=3), "midday export"),
        (5 + 0.2 * EVENING, "flat"),
        (np.zeros(168), "flat"),
        (1.0 + (DAY > 4), "busy weekends"),
    ],
)
def test_a_description_says_what_the_week_looks_like(week, description):
    assert cluster_profiles(pd.DataFrame([week]), k=1).table["description"][0] == description


def test_alike_types_are_told_apart():
    def descriptions(first, second):
        return cluster_profiles(pd.DataFrame([first, first, second]), k=2).table["description"]

    assert list(descriptions(peak(17), peak(21))) == [
        "evening peak at 17:00",
        "evening peak at 21:00",
    ]
    assert list(descriptions(EVENING, EVENING + 0.5 * peak(12, width=4))) == [
        "evening peak",
        "more use by day",
    ]
    assert descriptions(1 + EVENING, 0.8 + 2 * EVENING)[1] == "sharper evening peak"
    heated = [EVENING] * 3 + [EVENING + 0.3 * NIGHT] * 2 + [EVENING + 0.6 * NIGHT]
    assert cluster_profiles(pd.DataFrame(heated), k=3).table["description"].tolist() == [
        "evening peak",
        "more use at night",
        "much more use at night",
    ]


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (pd.DataFrame([[1, 0.0], [1, -0.0], [2, 2]]), {}, "2 distinct profiles.*--k 2"),
        (pd.DataFrame([[1, 2], [3, None]], ["a", "b"]), {}, '"b".*missing'),
        (pd.DataFrame([[1, 2], [3, None]], ["a", "b"], dtype="Int64"), {}, '"b".*missing'),
        (pd.DataFrame({"id": ["a"], "kw": [1]}), {}, 'not numbers: "id"'),
        (pd.DataFrame([[1], [2]], ["a", "a"]), {}, 'repeat the index of "a"'),
        (pd.DataFrame([[1], [2]], ["a", None]), {}, "no meter id"),
        (pd.DataFrame(), {}, "empty"),
        (np.eye(3), {}, "DataFrame"),
        (pd.DataFrame(np.eye(3)), {"k": 0}, "--k"),
        (pd.DataFrame(np.eye(3)), {"k": 10**6}, "limit is 50"),
        (pd.DataFrame(np.eye(3)), {"seed": -1}, "--seed"),
        (pd.DataFrame(np.eye(3)), {"method": "ward"}, "soft-dtw, dtw"),
        (pd.DataFrame(np.eye(3, 9000)), {"band": None}, "narrower --band"),
        (pd.DataFrame(np.eye(3, 9000)), {"method": "k-shape"}, "limit is 1,000"),
        (pd.DataFrame([[1] * 4, [2] * 4, [3] * 4]), {"method": "k-shape"}, "distinct shapes"),
    ],
)
def test_bad_profiles_and_settings_are_named(table, options, message):
    with pytest.raises(InputError, match=message):
        cluster_profiles(table, **options)


def test_the_sweep_ranks_the_planted_number_first_under_one_distance():
    weeks, _ = planted((9, 8, 7, 6), (EVENING, OFFICE, NIGHT, peak(10)))
    ranking = sweep_profiles(weeks)
    assert len(ranking.drop_duplicates(["method", "k", "gamma"])) == 18
    assert ranking["silhouette"].is_monotonic_decreasing
    # These five find the same labels, so one distance must give them one score.
    assert ranking["k"][:5].eq(4).all()
    assert ranking["silhouette"][:5].nunique() == 1


def test_the_sweep_puts_settings_that_the_data_cannot_fill_last():
    ranking = sweep_profiles(pd.DataFrame([EVENING, OFFICE, NIGHT] * 2))
    assert ranking["k"][0] == 3
    assert ranking["silhouette"][ranking["k"] > 3].isna().all()


def test_swiss_homes_that_heat_at_night_get_types_of_their_own(real_data):
    readings = gl.read_readings(real_data / "swiss-homes" / "readings.parquet", unit="kWh")
    weeks = gl.typical_weeks(gl.clean(readings).readings)
    types = cluster_profiles(weeks)
    by_night = weeks.loc[:, HOUR < 5].mean(axis=1) > 5 * weeks.loc[:, HOUR >= 8].mean(axis=1)
    theirs = types.table.loc[types.labels[by_night]]
    apart = theirs["description"].str.startswith("night peak") & (theirs["meters"] < by_night.sum())
    assert apart.mean() > 0.9


def test_k_shape_finds_planted_shapes_at_any_shift_level_and_size():
    rng, hours = np.random.default_rng(0), np.arange(96)
    planted = np.arange(60) % 2
    apart = hours - rng.integers(25, 60, (60, 1))
    spike, plateau = np.exp(-(apart**2) / 8), (apart > -12) & (apart < 12)
    rows = np.where(planted[:, None], spike, plateau) + rng.normal(0, 0.03, apart.shape)
    rows = rows * rng.uniform(1, 9, (60, 1)) + rng.uniform(0, 9, (60, 1))
    types = cluster_profiles(pd.DataFrame(rows), method="k-shape", k=2)
    assert adjusted_rand_score(planted, types.by_meter) == 1
    widths = types.centres > (types.centres.min(axis=1) + types.centres.max(axis=1))[:, None] / 2
    assert sorted(widths.sum(axis=1)) == [5, 23]
