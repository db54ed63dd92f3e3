"""The claims of the main paper, put to its own recipe on the real sets."""

from collections.abc import Iterator
from dataclasses import replace

import geoload as gl
from benchmarks.forecast import PEER_METERS, Contest, error
from benchmarks.measure import DATA, Figure
from benchmarks.real_sets import CASES, WITH_WEATHER, Case
from geoload.forecast import History, Plan, forecast_week
from geoload.jobs.forecast.past import Past
from geoload.jobs.known_zones import KnownZones
from geoload.jobs.zones.result import ZoneStudy

LONDON, SYDNEY = CASES[:2]
TESTED_METERS = 40
UNFILTERED = {"min_months": 0, "stable_only": False, "drop_loosest": False}


def _study(case: Case, **options) -> ZoneStudy:
    folder = DATA / case.folder
    files = folder / case.file, folder / "locations.csv", folder / case.water
    return gl.run_zones(*files, **case.options, preset="paper", **options)


def _ranking(study: ZoneStudy) -> str:
    sweep = study.sweep
    (place,) = sweep.query("method == 'soft-dtw' and k == 3 and gamma == 1").index
    method, k, _, best = sweep.iloc[0]
    own = sweep["silhouette"][place]
    behind = f", behind {method} at k = {k} with {best:.2f}" if place else ""
    return f"place {place + 1} of 18 with {own:.2f}{behind}"


def _constant(study: ZoneStudy) -> str:
    constant = study.constancy.query("behaviour == 'constant'")
    return f"{constant['share'].sum():.0%} of {study.constancy['meters'].sum():,} meters"


def _holdout(study: ZoneStudy) -> str:
    own, shuffled = (study.zones.holdout.loc[name] for name in ("zones", "shuffled zones"))
    return (
        f"{own['f_score']:.0%}, and {shuffled['f_score']:.0%} shuffled (p = {own['p_value']:.2f})"
    )


def _neighbours(study: ZoneStudy) -> str:
    """Only the held-out weeks count, so the last training is of no meter."""
    repaired, plan = study.repaired, Plan("paper-lstm", test_meters=TESTED_METERS)
    known, nobody = KnownZones.of(study), repaired.readings.meter_ids[:0]
    history = History(repaired.readings, known.meters, wanted=nobody)
    forecast = forecast_week(history, Past(repaired, known, plan), repaired.measured, plan)
    smape = forecast.smape_by_type.iloc[-1]
    return (
        f"{smape['smape_alone']:.2f}% to {smape['smape_neighbours']:.2f}% on {smape['meters']:.0f} "
        f"meters, and to {smape['smape_strangers']:.2f}% with strangers"
    )


def _network_error(case: Case) -> str:
    whole = case is SYDNEY
    contest = Contest(case) if whole else Contest(replace(case, water=None), PEER_METERS)
    past = contest.past
    contest.past = lambda origin: replace(past(origin), wanted=contest.truth.columns)
    network, rule, last_week = (
        error(contest.once(name)) for name in ("paper-lstm", "median-days", "last-week")
    )
    return f"{network / last_week:.3f} (`median-days` {rule / last_week:.3f})"


def _by_set(cells: dict[str, str]) -> str:
    return "<br>".join(f"{name}: {cell}" for name, cell in cells.items())


def figures() -> Iterator[Figure]:
    london, sydney = _study(LONDON), _study(SYDNEY, radius_m=10_000)
    roomy = _study(SYDNEY, radius_m=10_000, compare_methods=False, **UNFILTERED)
    claim = "Soft-DTW with three types and gamma 1 has the best silhouette"
    yield Figure(
        claim, "0.58", _by_set({"west-london": _ranking(london), "sydney": _ranking(sydney)})
    )
    yield Figure(
        "Nearly all meters keep their type all year", "90%", f"sydney: {_constant(sydney)}"
    )
    for *claim, measure in [
        ("Zones tell the type of held-out meters (F-score)", "91%", _holdout),
        ("Zone neighbours lower the network's sMAPE", "17.21% to 14.75%", _neighbours),
    ]:
        yield Figure(*claim, _by_set({"west-london": measure(london), "sydney": measure(roomy)}))
    cases = (*CASES, replace(WITH_WEATHER[0], weather=None))
    errors = {case.folder: _network_error(case) for case in cases}
    yield Figure(
        "The network's error, where repeating last week is 1", "not given", _by_set(errors)
    )
