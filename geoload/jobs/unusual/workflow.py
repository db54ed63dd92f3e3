"""Rank customers by how unusual their mean week is."""

import pandas as pd

from geoload.core.excluded import exclude
from geoload.jobs.customers import customers_of, load_for_zones, located
from geoload.jobs.known_zones import KnownZones
from geoload.jobs.shared_options import CustomerSettings
from geoload.jobs.signatures import takes
from geoload.jobs.unusual.ranking import rank_unusual
from geoload.jobs.unusual.result import UnusualStudy


@takes(CustomerSettings)
def run_unusual(settings: CustomerSettings) -> UnusualStudy:
    """Do what `geoload unusual` does. Inputs are paths or objects; options are the command's."""
    known, repaired = load_for_zones(settings, KnownZones.of(settings.zones))
    shops = known.meters.index[known.meters.filter(["commercial"]).any(axis=1)]
    marked = exclude("commercial", pd.Series("marked as commercial", shops))
    customers = customers_of(repaired, known, marked)
    ranking = rank_unusual(customers.weeks_kw, known.meters["around"])
    ranking.insert(1, "zone", known.meters["around"])
    return UnusualStudy(settings, customers, located(ranking, known))
