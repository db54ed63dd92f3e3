"""From monthly bills to classes of customers, and on to zones."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd

from geoload.cluster.points import cluster_points
from geoload.core import progress
from geoload.core.errors import InputError
from geoload.core.excluded import COMMERCIAL, exclude, first_reasons
from geoload.core.readings import Readings
from geoload.io.formats.id_lists import EXCLUDED, read_exclusions
from geoload.io.parse.typed_numbers import number_list
from geoload.io.results.saved_models import read_model
from geoload.jobs.bills.analysis import ClassAnalysis
from geoload.jobs.bills.bill_tables import read_bills
from geoload.jobs.bills.boosting import BillClassifier, benchmark
from geoload.jobs.bills.imputation import compare_imputations, impute
from geoload.jobs.bills.ledger import Bills, sum_readings
from geoload.jobs.bills.paper_experiment import minutes, run_experiment
from geoload.jobs.bills.result import KIND, BillStudy
from geoload.jobs.bills.screening import check_enough, screen
from geoload.jobs.bills.settings import BillsSettings, HasClassifier
from geoload.jobs.bills.use_classes import class_names, low_to_high, principal_components
from geoload.jobs.inputs import unmatched
from geoload.jobs.options import several
from geoload.jobs.shared_options import ReadingFiles, WithMap
from geoload.jobs.signatures import takes
from geoload.jobs.zones.map_inputs import load_map
from geoload.jobs.zones.settings import ZonesSettings
from geoload.jobs.zones.zone_layers import Zones, find_zones
from geoload.spatial import proximity_filter


@takes(BillsSettings)
def run_bills(settings: BillsSettings) -> BillStudy:
    """Sort customers into classes from low to high use, from their monthly bills.

    Missing months are filled, the principal components of the months are clustered, and gradient
    boosting learns the classes, so that it can place new customers. With `meters`, the classes go
    on to zones.

    Returns
    -------
    BillStudy
        Each customer's class in `classes`, the `classifier`, the `analysis` behind both, and any
        `zones`. `save` writes the folder of `geoload bills`.

    References
    ----------
    *Modeling Residential Energy Consumption Patterns with Machine Learning Methods Based on a
    Case Study in Brazil*.

    Examples
    --------
    >>> from geoload.sample.monthly_bills import sample_bills
    >>> study = run_bills(sample_bills(60), k=3, imputation="mean")
    >>> study.screened.excluded["code"].tolist(), study.classes.nunique()
    (['minimum_bill', 'minimum_bill', 'duplicate'], 3)
    """
    remedy = 'Give kWh, such as "30 100".'
    minimum_kwh = number_list(settings.minimum_bills, "--minimum-bills", remedy)
    with progress.stage("Reading", 0, 0.3):
        saved = None if settings.classifier is None else load_classifier(settings.classifier)
        area = _load_area(settings)
        bills = _load_bills(settings)
    months = saved.months_ if saved else None
    unwanted = read_exclusions(several(settings.exclude), bills.kwh.index, settings.encoding)
    by_user = exclude("cleaning", unwanted, EXCLUDED)
    if area and settings.mapped_only:
        strangers = unmatched(bills.kwh.index, area[0].index).query("code == 'not_on_map'")
        by_user = first_reasons(by_user, strangers)
    studied = bills.kwh.drop(by_user["meter_id"])
    screened = screen(studied, minimum_kwh, settings.min_months, months, bills.billed)
    screened = replace(screened, excluded=first_reasons(by_user, screened.excluded))
    check_enough(screened, settings.k, learning=saved is None)
    paper = bool(settings.preset) and not saved
    if paper:
        progress.expect(minutes(len(screened.kwh)), "Without --preset paper it is quicker.")
    with progress.stage("Finding classes", 0.3, 0.55 if paper else 0.8):
        if saved:
            analysis, model = None, saved
            classes = pd.Series(saved.predict(screened.kwh), screened.kwh.index)
        else:
            analysis = _analyse(screened.kwh, settings)
            classes = analysis.clusters.labels[settings.method]
            model = BillClassifier(not settings.preset, settings.seed).fit(screened.kwh, classes)
    study = BillStudy(settings, bills, screened, classes.rename("class"), model, analysis, None)
    if paper and analysis:
        with progress.stage("Following the paper", 0.55, 0.8):
            experiment = run_experiment(studied, screened, analysis, settings.seed)
        study = replace(study, experiment=experiment)
    if not area:
        return study
    with progress.stage("Drawing zones", 0.8, 1):
        return replace(study, zones=_draw(study, *area))


def load_classifier(source: str | Path | BillClassifier | HasClassifier) -> BillClassifier:
    """Open the classifier that `run_bills` trained. Opening one never runs code.

    Parameters
    ----------
    source
        A classifier.npz, the result folder that has one, or the result itself.

    Returns
    -------
    BillClassifier
        It tells classes from kWh with a column for each of its `months_`.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from geoload.io.results.saved_models import SavedModel, write_model
    >>> model = BillClassifier().fit(pd.DataFrame({"Jan": [90, 95, 500, 510]}), [1, 1, 2, 2])
    >>> with TemporaryDirectory() as folder:
    ...     write_model(SavedModel("classifier", *model.state()), Path(folder, "classifier.npz"))
    ...     load_classifier(folder).predict(pd.DataFrame({"Jan": [480]})).tolist()
    [2]
    """
    model: Any = getattr(source, "classifier", source)
    if isinstance(model, BillClassifier):
        return model
    saved = read_model(model, KIND)
    return BillClassifier.from_state(saved.facts, saved.arrays)


def _analyse(billed: pd.DataFrame, settings: BillsSettings) -> ClassAnalysis:
    seed = settings.seed
    kwh = impute(billed, settings.imputation, seed)
    components = principal_components(kwh, settings.components)
    clusters = cluster_points(components.scores, settings.k, seed)
    labels = clusters.labels.apply(low_to_high, kwh=kwh)
    scored = benchmark(billed, labels, settings.method, not settings.preset, seed)
    ordered = replace(clusters, labels=labels)
    return ClassAnalysis(kwh, compare_imputations(billed, seed), components, ordered, scored)


def _load_bills(settings: BillsSettings) -> Bills:
    if len(settings.sources) == 1 and isinstance(settings.sources[0], Readings):
        return sum_readings(settings.sources[0])
    return read_bills(settings.sources, **settings.reading_options())


def _load_area(settings: BillsSettings) -> tuple[gpd.GeoDataFrame, list[gpd.GeoDataFrame]] | None:
    if settings.meters is None:
        if settings.barriers or settings.n_zones:
            raise InputError("--barrier and --n-zones need the meters' places. Add --meters.")
        return None
    layers = load_map(ZonesSettings(**settings.part(WithMap), **settings.part(ReadingFiles)))
    return layers.meters, layers.barriers


def _draw(study: BillStudy, meters: gpd.GeoDataFrame, barriers: list[gpd.GeoDataFrame]) -> Zones:
    shops = meters.index[meters["commercial"]]
    left_out = first_reasons(
        study.screened.excluded,
        unmatched(study.bills.kwh.index, meters.index),
        exclude("commercial", shops, COMMERCIAL),
    )
    homes = meters[~meters.index.isin(left_out["meter_id"])]
    if homes.empty:
        raise InputError("No customer with a class is a home in --meters. Check the ids in both.")
    nearby = proximity_filter(homes)
    zones = find_zones(
        meters.loc[nearby.meters.index.union(shops)],
        study.classes,
        barriers,
        n_zones=study.settings.n_zones,
        commercial=meters["commercial"],
        seed=study.settings.seed,
    )
    meters = meters.assign(type=study.classes.astype("Int64"))
    words = class_names(len(study.classifier.classes_))
    return zones.on_map(meters, first_reasons(left_out, nearby.excluded), words, "Class")
