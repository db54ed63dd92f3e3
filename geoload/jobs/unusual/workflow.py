"""Rank customers by how unusual their mean week is."""

from geoload.core.excluded import COMMERCIAL, exclude
from geoload.jobs.customers import customers_of
from geoload.jobs.known_zones import KnownZones
from geoload.jobs.shared_options import CustomerSettings
from geoload.jobs.signatures import takes
from geoload.jobs.unusual.ranking import rank_unusual
from geoload.jobs.unusual.result import UnusualStudy


@takes(CustomerSettings)
def run_unusual(settings: CustomerSettings) -> UnusualStudy:
    """Rank meters by how much their mean week looks like a business, or unlike their zone.

    The signs are business hours, an unlike shape, and high or low use. They are leads to check.

    Returns
    -------
    UnusualStudy
        Its `ranking` has a point per meter, with `rank`, `score`, `lead` (a score of 1 or more),
        the strongest `sign`, `week_kwh` and the `evidence` in words.

    Examples
    --------
    >>> from geoload import run_zones
    >>> from geoload.sample import sample_street
    >>> readings, meters = sample_street()
    >>> zones = run_zones(readings, meters, k=2, method="euclidean")
    >>> kw = readings.to_frame()
    >>> kw["07"] *= 10
    >>> ranking = run_unusual(readings.from_frame(kw), zones).ranking
    >>> ranking["sign"].dropna().to_dict()
    {'07': 'high use'}
    """
    known, repaired = KnownZones.of(settings.zones).cleaned(settings, until=0.5)
    shops = known.meters.index[known.meters.filter(["commercial"]).any(axis=1)]
    marked = exclude("commercial", shops, COMMERCIAL)
    customers = customers_of(repaired, known, marked)
    ranking = rank_unusual(customers.weeks_kw, known.meters["around"])
    ranking.insert(1, "zone", known.meters["around"])
    return UnusualStudy(settings, customers, customers.located(ranking))
