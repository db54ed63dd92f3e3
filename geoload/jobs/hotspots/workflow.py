"""From daily peaks to their local clusters."""

from dataclasses import replace

import pandas as pd

from geoload import spatial
from geoload.core import progress
from geoload.core.excluded import exclude, first_reasons
from geoload.jobs.customers import customers_of, load_for_zones, located
from geoload.jobs.hotspots.daily_peaks import compare_peaks, daily_peaks
from geoload.jobs.hotspots.local_moran import find_hotspots
from geoload.jobs.hotspots.result import HotspotStudy
from geoload.jobs.hotspots.settings import HotspotSettings
from geoload.jobs.known_zones import KnownZones
from geoload.jobs.signatures import takes


@takes(HotspotSettings)
def run_hotspots(settings: HotspotSettings) -> HotspotStudy:
    """Do what `geoload hotspots` does. Inputs are paths or objects; options are the command's."""
    known, repaired = load_for_zones(settings, KnownZones.of(settings.zones))
    nowhere = known.meters.index[known.meters.geometry.isna()]
    customers = customers_of(repaired, known, exclude("map", pd.Series("no coordinates", nowhere)))
    with progress.stage("Comparing peaks", 0.7, 0.8):
        hourly = customers.repaired.readings.select(customers.weeks_kw.index)
        daily_kw = pd.concat(hourly.map(daily_peaks, "Finding daily peaks"))
        gappy = daily_kw.index[daily_kw.isna().all(axis=1)]
        peaks = compare_peaks(daily_kw.drop(gappy))
    left_out = exclude("cleaning", pd.Series("no day is complete enough to show its peak", gappy))
    customers = replace(customers, excluded=first_reasons(customers.excluded, left_out))
    meters = known.meters.loc[peaks.index]
    with progress.stage("Testing for clusters", 0.8, 1):
        graph = spatial.neighbour_graph(meters, [known.barriers])
        clusters = find_hotspots(peaks, meters.geometry, graph, settings.false_share)
    clusters.insert(0, "zone", meters["zone"])
    return HotspotStudy(settings, customers, located(clusters, known))
