"""Draw types and zones again on resampled weeks, to see how much of them stays."""

from geoload.core import progress
from geoload.core.errors import InputError
from geoload.core.excluded import exclude, first_reasons
from geoload.core.threads import blas_on_one_thread
from geoload.jobs.confidence.bootstrap import agreement, refitted
from geoload.jobs.confidence.result import Confidence
from geoload.jobs.confidence.settings import ConfidenceSettings
from geoload.jobs.inputs import unmatched
from geoload.jobs.known_zones import NO_ZONE, KnownZones
from geoload.jobs.signatures import takes


@takes(ConfidenceSettings)
def run_confidence(settings: ConfidenceSettings) -> Confidence:
    """Draw types and zones again on resampled weeks, and count how often each meter stays.

    It takes a month of readings with two whole weeks.

    Returns
    -------
    Confidence
        Its `meters` have the share of refits that kept their zone (`confidence`) and their type
        (`type_conf`). Its `zones` have their mean `overlap` with the refits, from 0 to 1.

    References
    ----------
    Hennig (2007), Cluster-wise assessment of cluster stability, *Computational Statistics & Data
    Analysis* 52.

    Examples
    --------
    >>> from geoload import run_zones
    >>> from geoload.sample import sample_street
    >>> readings, meters = sample_street()
    >>> zones = run_zones(readings, meters, k=2, method="euclidean")
    >>> run_confidence(readings, zones, refits=2).zones["overlap"].tolist()
    [1.0, 1.0]
    """
    known = KnownZones.of(settings.zones)
    if known.recipe is None:
        raise InputError(
            "These zones were drawn from given types, which cannot be fitted again. "
            "Draw them with `run_zones`, or give `find_zones` the result of `cluster_profiles`."
        )
    known.check_drawn()
    known, repaired = known.cleaned(settings, until=0.1)
    missing = unmatched(repaired.readings.meter_ids, known.meters.index)
    read = known.meters[~known.meters.index.isin(missing["meter_id"])]
    if read["zone"].isna().all():
        raise InputError(
            "No meter of the readings has a zone. Give those that the zones came from."
        )
    failures: list[str] = []
    refits = refitted(known, repaired, settings.refits, settings.seed, failures)
    with progress.stage("Refitting", 0.1, 1), blas_on_one_thread():
        by_meter, by_zone = agreement(read, refits)
    unzoned = exclude("zones", read.index[read["zone"].isna()], NO_ZONE)
    meters = known.meters[["zone", "type", known.meters.geometry.name]].astype({"type": "Int64"})
    areas = known.areas.filter(["zone", "type", "type_name", "meters", "p_value", "geometry"])
    meters, areas = meters.join(by_meter).rename_axis("meter_id"), areas.join(by_zone, on="zone")
    return Confidence(settings, meters, areas, first_reasons(missing, unzoned), failures)
